#pragma once

#include <cukiln/loader.hpp>

#include "pipeline/pipeline.hpp"
#include "support/work_queue.hpp"

namespace cukiln::detail {

/// A Loader's asynchronous calls. Each waits in two queues, of which one only looks in the cache,
/// so that a hit waits for no compile. Its destructor waits for them all. Thread-safe.
class AsyncBuilds {
public:
  /// `pipeline` must outlive it.
  AsyncBuilds(Pipeline& pipeline, unsigned jobs) : pipeline_(pipeline), compiles_(jobs) {}
  ~AsyncBuilds() { wait(); }

  void wait();

  /// Throws SetupError if there is no thread, and none can be started.
  template <class T>
  std::future<T> start(Recipe recipe, const AsyncOptions& options,
                       std::function<T(const Recipe&, Product)> finish) {
    const auto promise = std::make_shared<std::promise<T>>();
    std::future<T> future = promise->get_future();
    add(
        std::move(recipe), options,
        [promise, finish = std::move(finish)](const Recipe& built, Product product) {
          promise->set_value(finish(built, std::move(product)));
        },
        [promise] { promise->set_exception(std::current_exception()); });
    return future;
  }

private:
  struct Call;

  /// `fail` is called in the handler of what the build or `succeed` has thrown.
  void add(Recipe recipe, const AsyncOptions& options,
           std::function<void(const Recipe&, Product)> succeed, std::function<void()> fail);
  void look_up(Call& call);
  void compile(Call& call);
  void cancel(const std::shared_ptr<Call>& call);

  Pipeline& pipeline_;
  WorkQueue compiles_;
  WorkQueue lookups_{1};
};

}  // namespace cukiln::detail
