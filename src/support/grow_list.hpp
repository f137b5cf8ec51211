#pragma once

#include <atomic>
#include <utility>

namespace cukiln::detail {

/// A list that threads search without a lock. Items stay where they are until it is destroyed.
template <class T>
class GrowList {
public:
  GrowList() = default;
  GrowList(const GrowList&) = delete;
  GrowList& operator=(const GrowList&) = delete;
  ~GrowList() {
    for (Node* node = head_.load(); node;) delete std::exchange(node, node->next);
  }

  /// The newest that matches, or null.
  T* find(auto matches) const {
    for (Node* node = head_.load(std::memory_order_acquire); node; node = node->next) {
      if (matches(node->item)) return &node->item;
    }
    return nullptr;
  }

  /// `make` returns the item, which need not be movable.
  T& add(auto make) {
    auto* node = new Node{make(), head_.load()};
    while (!head_.compare_exchange_weak(node->next, node)) {
    }
    return node->item;
  }

private:
  struct Node {
    T item;
    Node* next;
  };

  std::atomic<Node*> head_ = nullptr;
};

}  // namespace cukiln::detail
