// Finds which variants would suit the launches that fit none so far.
#pragma once

#include "variant/guard.hpp"

#include <atomic>
#include <memory>
#include <span>

namespace cukiln::detail {

/// Its answers are only guesses, which a Guard checks at each launch. So threads that race for the
/// samples do no harm, and need no lock.
class Learner {
public:
  /// A few launches that agree in everything are enough. Any other pattern takes a whole window.
  static constexpr std::uint32_t few = 4;
  static constexpr std::uint32_t window = 32;

  /// A variant that was made, and whether any launch has come to fit it.
  struct Earlier {
    const Folding* folding;
    bool was_used;
  };

  explicit Learner(const KernelRecord& kernel);

  /// Notes a launch, with no lock or allocation. True if propose() may now have an answer.
  bool sample(void* const* values) {
    if (taken_.load(std::memory_order_relaxed) >= window) return false;
    const std::uint32_t row = taken_.fetch_add(1, std::memory_order_relaxed);
    if (row >= window) return false;
    for (std::size_t i = 0; i < columns_.size(); ++i)
      cells_[row * columns_.size() + i].store(columns_[i].word.read(values),
                                              std::memory_order_relaxed);
    const std::uint32_t rows = written_.fetch_add(1, std::memory_order_release) + 1;
    return rows == 1 || rows == few || rows == window;
  }

  /// The commonest first. For launches that are `rare`, one is enough. After an answer, or a whole
  /// window, call restart().
  [[nodiscard]] std::vector<Folding> propose(std::span<const Earlier> earlier, bool rare) const;
  [[nodiscard]] bool is_full() const { return written_ >= window; }
  void restart();

private:
  enum class Role : std::uint8_t { block, integer, pointer, member };
  struct Column {
    Word word;
    Role role;
  };
  using Row = std::vector<std::uint64_t>;

  [[nodiscard]] std::vector<bool> foldable(const std::vector<Row>& rows,
                                           std::span<const Earlier> earlier) const;
  [[nodiscard]] Folding folding_for(const std::vector<const Row*>& rows,
                                    const std::vector<bool>& folded) const;

  const KernelRecord& kernel_;
  std::vector<Column> columns_;
  std::vector<std::atomic<std::uint64_t>> cells_;
  std::atomic<std::uint32_t> taken_ = 0;
  std::atomic<std::uint32_t> written_ = 0;
};

}  // namespace cukiln::detail
