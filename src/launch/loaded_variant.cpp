#include "launch/loaded_variant.hpp"

#include "driver/module.hpp"
#include "driver/stream.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {

LoadedVariant::LoadedVariant(const Artifact& code, const KernelRecord& kernel,
                             const Addresses& plain)
    : module_(load_module(code, kernel.name)),
      function_(module_.get<CUmod_st>(), code.image, code.kernels.at(0).symbol, kernel) {
  const auto required = [](DeviceAddress address, const std::string& symbol) {
    return address != 0 ? address
                        : throw Error(fmt::format("its module has no variable {}", symbol));
  };
  std::vector<DeviceAddress> table;
  for (const auto& shared : code.shared) {
    const DeviceAddress address = plain(shared.first);
    table.push_back(
        required(address != 0 ? address : find_global(module_, shared.first).start, shared.first));
  }
  fill_shared_table(module_, table);

  std::vector<Copy> each;
  for (const std::string& symbol : code.copied) {
    if (const GlobalPlace own = find_global(module_, symbol); own.start != 0)
      each.push_back({own.start, required(plain(symbol), symbol), own.bytes});
  }
  // Those that follow each other in both modules take one copy.
  std::ranges::sort(each, {}, &Copy::to);
  for (const Copy& copy : each) {
    Copy* const last = copies_.empty() ? nullptr : &copies_.back();
    if (last && copy.to == last->to + last->bytes && copy.from == last->from + last->bytes) {
      last->bytes += copy.bytes;
    } else {
      copies_.push_back(copy);
    }
  }
}

bool LoadedVariant::claim(CUstream_st* stream) {
  // A Graph may run on any stream, beside any launch.
  unsigned long long id = 0;
  if (is_capturing(stream) || driver().stream_id(stream, &id) != 0) return false;
  std::uint64_t owner = 0;
  return owner_.compare_exchange_strong(owner, id + 1) || owner == id + 1;
}

std::string LoadedVariant::obstacle(const Function& plain, const Dim3& block) const {
  const KernelAttributes& own = function_.attributes();
  if (const unsigned threads = block.x * block.y * block.z;
      static_cast<int>(threads) > own.max_block_threads)
    return fmt::format("the variant needs {} registers, too many for a block of {}", own.registers,
                       threads);
  if (own.static_shared_bytes > plain.attributes().static_shared_bytes)
    return "the variant needs more shared memory";
  return "";
}

}  // namespace cukiln::detail
