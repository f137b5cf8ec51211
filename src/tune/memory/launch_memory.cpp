#include "tune/memory/launch_memory.hpp"

#include <cukiln/buffer.hpp>

#include "driver/mapped_memory.hpp"
#include "driver/memory.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"
#include "tune/memory/elements.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace cukiln::detail::tuning {
namespace {

enum Rank : int { scratch_rank, declared_rank, bounded_rank, open_rank, untyped_rank };

/// These bound the time that data which only looks like addresses can take.
constexpr std::size_t most_scanned = std::size_t{256} << 20;
constexpr std::size_t most_misses = std::size_t{1} << 14;
/// How far before an array, or past it, its pointer or a read may lie.
constexpr Address fringe = 256;

bool may_be_address(Address word) { return word >> 32 != 0 && word >> 48 == 0; }

bool is_mapped_on_host(Address word) {
  const auto page = static_cast<Address>(::getpagesize());
  unsigned char resident = 0;
  return ::mincore(device_ptr<void>(word / page * page), 1, &resident) == 0;
}

bool may_hold_addresses(const Elements& elements) {
  return elements.has_pointers || elements.size == 1 ||
         std::ranges::any_of(elements.parts, [](const Field& one) {
           return one.scalar.exponent_bits == 0 && one.scalar.bytes == sizeof(Address);
         });
}

/// Adds the whole elements of `array` that lie where `taken` has nothing yet.
void fill_gaps(std::map<Address, Segment>& taken, const Segment& array) {
  const std::size_t size = array.elements.size;
  for (Address at = array.address; at < array.end();) {
    const auto next = taken.upper_bound(at);
    if (next != taken.begin()) at = std::max(at, std::prev(next)->second.end());
    const Address end = next == taken.end() ? array.end() : std::min(next->first, array.end());
    Segment part = array;
    part.address = array.address + (at - array.address + size - 1) / size * size;
    part.bytes = part.address < end ? (end - part.address) / size * size : 0;
    if (part.bytes != 0) taken.emplace(part.address, part);
    at = end;
  }
}

}  // namespace

LaunchMemory::LaunchMemory(const BoundCall& call, const std::vector<VariableCopy>& variables,
                           StreamView stream)
    : stream_(stream) {
  for (std::size_t i = 0; i < call.values.size(); ++i) add_argument(call, i);
  for (std::size_t i = 0; i < call.values.size(); ++i) {
    const HostType& type = *call.types[i];
    if (type.form != Form::floating && (type.depth == 0 || type.form == Form::vector))
      scan(call.values[i], type.form == Form::value ? 1 : sizeof(Address),
           argument_label(call.kernel(), i), i);
  }
  for (const VariableCopy& one : variables) {
    if (may_hold_addresses(one.segment.elements)) scan(one.value, 4, one.segment.label);
  }
}

void LaunchMemory::add_argument(const BoundCall& call, std::size_t index) {
  const HostType& type = *call.types[index];
  const std::string label = argument_label(call.kernel(), index);
  for (const DeclaredMemory& memory : call.declared(index)) {
    const Slot place = call.place_of(*memory.type, memory.slot, label);
    const bool is_itself = type.depth != 0 && memory.slot.address == call.given[index].address;
    if (place.count != 0) {
      add_array({address_of(place.address), bytes_of(place.count, memory.type->size),
                 is_itself ? label : "the memory behind " + label,
                 memory.is_scratch ? Segment::Kind::scratch : Segment::Kind::compared,
                 elements_of(*memory.type)},
                memory.is_scratch ? scratch_rank : declared_rank);
    }
  }
  for (const auto& [offset, elements] : pointer_members(type)) {
    const auto address = read_at<Address>(call.values[index], offset);
    if (address != 0 &&
        !add_array({address, 0, "the memory behind " + label, {}, elements}, open_rank) &&
        !follow(address, label))
      stray_ = label;
  }
  if (type.depth == 0) return;
  const Slot place = call.place_of(type, call.given[index], label);
  if (type.form != Form::vector && place.address) pointers_.push_back({index, 0});
  const std::size_t bytes = type.form == Form::pointer ? 0 : bytes_of(place.count, type.size);
  if (!place.address || (type.form != Form::pointer && place.count == 0)) return;
  const Address address = address_of(place.address);
  const Elements elements =
      type.form != Form::vector && type.depth > 1 ? Elements() : elements_of(type);
  if (!add_array({address, bytes, label, {}, elements}, bytes != 0 ? bounded_rank : open_rank) &&
      !follow(address, label))
    stray_ = label;
  if (bytes == 0) follow_beside(address, label);
  if (const auto block = block_at(address); block != blocks_.end() && type.form != Form::vector) {
    ++block->second.ways_in;
    block->second.bounded += static_cast<int>(bytes != 0);
    block->second.bounded_bytes += bytes;
  }
}

LaunchMemory::Blocks::iterator LaunchMemory::block_at(Address address) {
  auto known = blocks_.upper_bound(address);
  if (known != blocks_.begin() && address - std::prev(known)->first < std::prev(known)->second.size)
    return --known;
  const auto found = allocation_at(address);
  if (!found) return blocks_.end();
  // It may have later mappings of its range in it.
  blocks_.erase(blocks_.lower_bound(found->start), blocks_.lower_bound(found->start + found->size));
  return blocks_.emplace(found->start, Block{found->size}).first;
}

bool LaunchMemory::add_array(Segment array, int rank) {
  const auto block = block_at(array.address);
  if (block == blocks_.end()) return false;
  const std::size_t room = block->first + block->second.size - array.address;
  array.bytes = array.bytes == 0 ? room : std::min(array.bytes, room);
  if (may_hold_addresses(array.elements)) to_scan_.push_back(array);
  arrays_.emplace(std::pair(rank, ~array.address), array);
  return true;
}

bool LaunchMemory::follow(Address word, const std::string& holder) {
  const auto block = block_at(word);
  if (block != blocks_.end()) {
    ++block->second.ways_in;
    const auto holds = [&](const auto& array) {
      return word - array.second.address < array.second.bytes;
    };
    if (!block->second.is_queued && std::ranges::none_of(arrays_, holds)) take_whole(block, holder);
  }
  return follow_beside(word, holder) || block != blocks_.end();
}

/// A pointer may lie just before its array or just past it, and so even within another.
bool LaunchMemory::follow_beside(Address word, const std::string& holder) {
  const auto own = block_at(word);
  const bool is_inside = own != blocks_.end();
  if (is_inside &&
      word - own->first < own->second.size - std::min<Address>(own->second.size - 1, fringe))
    return false;
  const Address start = is_inside ? own->first : 0;
  auto block = block_at((word / fringe + 1) * fringe);
  if (block == blocks_.end() && !is_inside) block = block_at(word - 1);
  if (block == blocks_.end() || block->first == start) return false;
  ++block->second.ways_in;
  if (!block->second.is_queued) take_whole(block, holder);
  return true;
}

void LaunchMemory::take_whole(Blocks::iterator block, const std::string& holder) {
  block->second.is_queued = true;
  add_array(
      {block->first, 0, holder.starts_with("the memory") ? holder : "the memory behind " + holder},
      untyped_rank);
}

void LaunchMemory::scan(std::string_view bytes, std::size_t stride, const std::string& holder,
                        std::optional<std::size_t> param) {
  std::size_t misses = 0;
  for (std::size_t at = 0; at + sizeof(Address) <= bytes.size() && misses < most_misses;
       at += stride) {
    Address word = 0;
    std::memcpy(&word, bytes.data() + at, sizeof word);
    if (!may_be_address(word)) continue;
    if (follow(word, holder)) {
      if (param) pointers_.push_back({*param, at});
      at += sizeof word - stride;
      continue;
    }
    ++misses;
    if (stray_.empty() && at % 4 == 0 && is_mapped_on_host(word)) stray_ = holder;
  }
  is_unsure_ |= misses == most_misses;
}

void LaunchMemory::follow_all() {
  std::string bytes;
  for (std::size_t next = 0, left = most_scanned; next < to_scan_.size(); ++next) {
    const Segment array = to_scan_[next];
    // If it holds addresses, it shows them soon.
    bytes.resize(std::min(array.bytes, std::max(left, std::size_t{1} << 16)));
    left -= std::min(left, bytes.size());
    is_unsure_ |= bytes.size() < array.bytes;
    download({device_ptr<void>(array.address), bytes.size(), 1}, bytes.data(), bytes.size(),
             stream_.native());
    const std::size_t size = array.elements.size;
    const std::string stray = stray_;
    scan(bytes, !array.elements.has_pointers ? 8 : size % 4 == 0 ? 4 : 1, array.label);
    // Numbers often look like addresses of the host, so only what is declared a pointer counts.
    if (!array.elements.has_pointers) stray_ = stray;
  }
}

std::vector<Span> LaunchMemory::spans(std::size_t page, std::size_t margin) const {
  std::map<Address, Segment> taken;
  for (const auto& array : arrays_) fill_gaps(taken, array.second);
  std::vector<Span> all;
  const auto add = [&](Address start, Address end) {
    fill_gaps(taken, {start, end - start, "the memory around an argument", Segment::Kind::around});
    const Address first = start / page * page - margin;
    if (all.empty() || first > all.back().address + all.back().bytes) all.push_back({first});
    all.back().bytes = std::max<std::size_t>(
        all.back().bytes, (end + page - 1) / page * page + margin - all.back().address);
  };
  const std::map<Address, Segment> arrays = taken;
  for (const auto& [start, block] : blocks_) {
    const Address end = start + block.size;
    if (!block.is_pool()) {
      add(start, end);
      continue;
    }
    // The arrays will do, with a page on each side.
    for (auto at = arrays.lower_bound(start); at != arrays.lower_bound(end); ++at)
      add(std::max(start, at->first / page * page - page - margin),
          std::min(end, (at->second.end() / page + 2) * page + margin));
  }
  std::size_t offset = 0;
  for (Span& span : all) {
    const Address end = span.address + span.bytes;
    fill_gaps(taken, {span.address, span.bytes, "", Segment::Kind::guard});
    for (auto at = taken.find(span.address); at != taken.end() && at->first < end; ++at) {
      Segment one = at->second;
      if (one.kind == Segment::Kind::guard)
        one.label = span.segments.empty() ? "before the start of " + std::next(at)->second.label
                                          : "past the end of " + span.segments.back().label;
      one.offset = std::exchange(offset, offset + one.bytes);
      span.segments.push_back(std::move(one));
    }
  }
  return all;
}

bool LaunchMemory::covers(const LaunchMemory& other) const {
  return std::ranges::all_of(other.blocks_, [&](const auto& block) {
    const auto own = blocks_.upper_bound(block.first);
    return own != blocks_.begin() &&
           block.first + block.second.size <= std::prev(own)->first + std::prev(own)->second.size;
  });
}

bool LaunchMemory::is_scratch(Address address) const {
  return std::ranges::any_of(arrays_, [&](const auto& array) {
    return array.first.first == scratch_rank && array.second.address == address;
  });
}

bool LaunchMemory::has_one_way_in(Address address) const {
  const auto block = blocks_.upper_bound(address);
  if (block == blocks_.begin()) return false;
  const Block& its = std::prev(block)->second;
  if (its.ways_in != its.bounded) return its.ways_in == 1;
  Address end = address;
  for (const auto& array : arrays_)
    end = std::max(end, array.second.address == address ? array.second.end() : 0);
  return std::ranges::count_if(arrays_, [&](const auto& array) {
           return array.first.first == bounded_rank && array.second.address < end &&
                  array.second.end() > address;
         }) == 1;
}

}  // namespace cukiln::detail::tuning
