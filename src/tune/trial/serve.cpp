#include "tune/trial/serve.hpp"

#include <cukiln/device.hpp>

#include "driver/context.hpp"
#include "support/channel.hpp"
#include "support/library.hpp"
#include "tune/trial/trial_runner.hpp"

#include <unistd.h>

namespace cukiln::detail::tuning {
namespace {

/// Between searches. Its context takes device memory that the program may want.
constexpr std::chrono::seconds idle_time(1);

void open_context(const Setup& setup) {
  for (int device = 0; device < device_count(); ++device) {
    if (device_uuid(device) != setup.device) continue;
    set_device(device);
    check(driver().set_limit(cu::limit_stack, setup.stack_limit), "setting the size of the stack");
    check(driver().set_limit(cu::limit_heap, setup.heap_limit), "setting the size of the heap");
    return;
  }
  throw SetupError("it does not find the program's GPU");
}

struct Server {
  TrialReply start(Setup setup) try {
    for (const std::string& variable : setup.environment) ::putenv(::strdup(variable.c_str()));
    const Library programs_driver(setup.driver, "it cannot load the program's driver");
    auto copies = std::make_unique<Copies>(setup);
    if (!copies->is_in_place() && !setup.may_move)
      return {{.outcome = Outcome::not_launched, .failure = "the program's addresses are taken"}};
    if (!send_message(socket, encode(TrialReply()), Deadline::max())) ::_exit(0);
    const Descriptor shared = receive_descriptor(socket);
    if (!receive_message(socket, Deadline::max())) ::_exit(0);
    if (!live_context()) open_context(setup);
    if (setup.bytes != 0) snapshot.emplace(shared, setup.bytes * (setup.has_reference ? 2 : 1));
    runner.emplace(std::move(setup), std::move(copies), snapshot ? snapshot->address() : 0);
    return {};
  } catch (const Error& error) {
    return {{.outcome = Outcome::no_room, .failure = error.what()}};
  }

  TrialReply answer(TrialRequest request) {
    if (auto* const setup = std::get_if<Setup>(&request)) return start(std::move(*setup));
    const auto* const clear = std::get_if<Clear>(&request);
    if (!clear || !clear->is_end) return runner.value().answer(std::move(request));
    runner.reset();
    snapshot.reset();
    return {};
  }

  const int socket;
  std::optional<MappedMemory> snapshot{};
  std::optional<TrialRunner> runner{};
};

}  // namespace

void serve_trials(int socket) {
  Server server{socket};
  for (Deadline end = Deadline::max(); const auto message = receive_message(socket, end);
       end = server.runner ? Deadline::max() : Deadline::clock::now() + idle_time) {
    if (!send_message(socket, encode(server.answer(decode<TrialRequest>(*message))),
                      Deadline::max()))
      break;
  }
  ::_exit(0);
}

}  // namespace cukiln::detail::tuning
