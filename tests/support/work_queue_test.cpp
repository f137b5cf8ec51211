#include "support/work_queue.hpp"
#include "harness/support.hpp"

#include <latch>

using cukiln::detail::WorkQueue;

TEST_CASE("a task that repeats runs after each wake, until it is removed") {
  WorkQueue queue(1);
  std::atomic<int> wanted = 0;
  std::atomic<int> seen = -1;
  const WorkQueue::Id id = queue.add({.run = [&] { seen = wanted.load(); }, .repeats = true});
  for (int round = 1; round <= 3; ++round) {
    wanted = round;
    queue.wake();
    CHECK(test::eventually([&] { return seen == round; }));
  }
  queue.remove(id);
  wanted = 4;
  queue.wake();
  queue.wait();
  CHECK(seen == 3);
}

TEST_CASE("tasks with one key take turns, and one that waits can be withdrawn") {
  const cukiln::detail::Hash key = cukiln::detail::hash_bytes("key");
  std::latch other_ran(1);
  std::latch may_end(1);
  std::string order;
  WorkQueue queue(2);
  const WorkQueue::Id first = queue.add({[&] { may_end.wait(), order += 'a'; }, 0, key});
  queue.add({[&] { order += 'b'; }, 0, key});
  const WorkQueue::Id spare = queue.add({[&] { order += 'c'; }, 0, key});
  queue.add({[&] { other_ran.count_down(); }});
  other_ran.wait();
  CHECK(!queue.withdraw(first));
  CHECK(queue.withdraw(spare));
  may_end.count_down();
  queue.wait();
  CHECK(order == "ab");
}
