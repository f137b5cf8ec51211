#pragma once

#include <map>
#include <memory>

namespace cukiln::detail {

/// Finds objects for as long as others own them. Its size follows the number that live.
template <class Key, class T>
class WeakMap {
public:
  /// Empty or expired if there is none. The reference lasts until the next call.
  std::weak_ptr<T>& operator[](const Key& key) {
    if (entries_.size() >= sweep_at_) {
      std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
      sweep_at_ = 2 * entries_.size() + 16;
    }
    return entries_[key];
  }

private:
  std::map<Key, std::weak_ptr<T>> entries_;
  std::size_t sweep_at_ = 0;
};

}  // namespace cukiln::detail
