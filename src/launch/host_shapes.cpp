#include "launch/host_shapes.hpp"

#include "support/text.hpp"

#include <cstdlib>
#include <memory>

namespace cukiln::detail {
namespace {

std::string last_identifier(std::string_view text) {
  while (!text.empty() && !is_name_char(text.back())) text.remove_suffix(1);
  std::size_t start = text.size();
  while (start > 0 && is_name_char(text[start - 1])) --start;
  return std::string(text.substr(start));
}

class HostReader {
public:
  explicit HostReader(TypeLayouts& shapes) : shapes_(shapes) {}

  /// Members are left for last, so that an inner shape comes before its outer one.
  ShapeIndex read(ShapeOf type) {
    const ShapeIndex index = outline(type);
    while (!records_.empty()) {
      const auto [record, host] = records_.back();
      records_.pop_back();
      std::vector<Shape::Member> members = members_of(host);
      shapes_.all[record].has_all_members = members.size() == host.count;
      shapes_.all[record].members = std::move(members);
    }
    return index;
  }

private:
  ShapeIndex outline(ShapeOf type) {
    if (const auto found = known_.find(type); found != known_.end()) return found->second;
    const HostShape host = type ? type() : HostShape();
    Shape shape{host.kind, host.size};
    if (shape.has_inner()) shape.inner = outline(host.inner);
    const ShapeIndex index = known_[type] = shapes_.add(shape);
    if (host.count != 0) records_.emplace_back(index, host);
    return index;
  }

  std::vector<Shape::Member> members_of(const HostShape& host) {
    // Its pages are hardly touched, so a large one costs little.
    std::size_t room = host.size + host.align;
    const std::unique_ptr<void, void (*)(void*)> memory(std::calloc(room, 1), std::free);
    if (!memory) throw std::bad_alloc();
    void* object = memory.get();
    std::align(host.align, host.size, object, room);
    std::vector<HostMember> listed(host.count);
    host.list(object, listed.data());

    std::vector<Shape::Member> members;
    for (const HostMember& member : listed) {
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(member.address) -
                                    reinterpret_cast<std::uintptr_t>(object);
      // A bit-field has no address, or that of a copy.
      if (offset < host.size)
        members.push_back({last_identifier(member.text), offset, outline(member.shape)});
    }
    return members;
  }

  TypeLayouts& shapes_;
  std::map<ShapeOf, ShapeIndex> known_;
  std::vector<std::pair<ShapeIndex, HostShape>> records_;
};

}  // namespace

ShapeIndex add_host_shape(TypeLayouts& shapes, ShapeOf type) {
  return HostReader(shapes).read(type);
}

}  // namespace cukiln::detail
