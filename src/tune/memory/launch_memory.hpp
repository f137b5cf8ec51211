#pragma once

#include "tune/memory/bound_call.hpp"
#include "tune/trial/messages.hpp"

namespace cukiln::detail::tuning {

/// The allocations that a launch can reach: those of its arguments, and those that any word in them
/// or in its variables points to. It only ever reads them. One that it misses is not there for the
/// candidates, so a mistake here can spoil a search and never the program's data.
class LaunchMemory {
public:
  /// `variables` have their values, and the addresses that they have in the program.
  /// Throws ArgumentError and DriverError.
  LaunchMemory(const BoundCall& call, const std::vector<VariableCopy>& variables,
               StreamView stream);

  /// Follows the pointers that are in device memory too, which takes time.
  void follow_all();
  /// It left out part of a pool, or gave up before the end of an array that may hold pointers.
  [[nodiscard]] bool is_unsure() const {
    return is_unsure_ ||
           std::ranges::any_of(blocks_, [](const auto& one) { return one.second.is_pool(); });
  }
  /// All allocations in whole pages, with guards between them, and `margin` more at each end.
  [[nodiscard]] std::vector<Span> spans(std::size_t page, std::size_t margin) const;

  /// Whether this has every allocation that `other` has.
  [[nodiscard]] bool covers(const LaunchMemory& other) const;
  [[nodiscard]] bool is_scratch(Address address) const;
  /// Whether one pointer alone leads to the array there, so that no other can read it.
  [[nodiscard]] bool has_one_way_in(Address address) const;
  [[nodiscard]] const std::vector<PointerPlace>& pointers() const { return pointers_; }
  /// What holds a pointer to memory that cannot be copied; empty if nothing seems to.
  [[nodiscard]] const std::string& stray() const { return stray_; }

private:
  struct Block {
    std::size_t size = 0;
    /// The pointers that lead to it, and how many of those come with a size.
    int ways_in = 0;
    int bounded = 0;
    std::size_t bounded_bytes = 0;
    bool is_queued = false;

    /// It may fill the device, and the launch has only small parts of it.
    [[nodiscard]] bool is_pool() const {
      return ways_in == bounded && size > bounded_bytes + (64U << 20);
    }
  };
  using Blocks = std::map<Address, Block>;

  void add_argument(const BoundCall& call, std::size_t index);
  /// With no bytes, it reaches as far as its allocation.
  bool add_array(Segment array, int rank);
  Blocks::iterator block_at(Address address);
  bool follow(Address word, const std::string& holder);
  bool follow_beside(Address word, const std::string& holder);
  void take_whole(Blocks::iterator block, const std::string& holder);
  void scan(std::string_view bytes, std::size_t stride, const std::string& holder,
            std::optional<std::size_t> param = {});

  const StreamView stream_;
  Blocks blocks_;
  /// By rank, and then downwards. Where they overlap, the first says what the bytes are.
  std::multimap<std::pair<int, Address>, Segment> arrays_;
  std::vector<Segment> to_scan_;
  std::vector<PointerPlace> pointers_;
  std::string stray_;
  bool is_unsure_ = false;
};

}  // namespace cukiln::detail::tuning
