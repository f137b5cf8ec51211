// Against a real server, and against listeners that misbehave; all on loopback, started here.

#include "cache/remote.hpp"
#include "cache/back_off.hpp"
#include "cache/redis.hpp"
#include "harness/faults.hpp"
#include "harness/tuning.hpp"
#include "support/files.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

using namespace cukiln;
using namespace std::chrono_literals;
using detail::Descriptor;

namespace {

struct Listener {
  Listener() {
    sockaddr_in address{
        .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    socklen_t size = sizeof address;
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    REQUIRE(::bind(socket.get(), generic, size) == 0);
    REQUIRE(::getsockname(socket.get(), generic, &size) == 0);
    port = std::to_string(ntohs(address.sin_port));
  }
  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string port;
};

struct Machines : test::Numbered {
  /// A loader with an empty cache folder of its own.
  Loader machine(const std::string& url) {
    return Loader(
        {.search_paths = {root()}, .cache_dir = root() / std::to_string(++count), .remote = url});
  }
  int count = 0;
};

struct Cluster : Machines {
  Cluster() {
    REQUIRE(test::eventually([&] {
      try {
        return command({"PING"}) == "PONG";
      } catch (const detail::ServerError&) {
        return false;
      }
    }));
  }
  std::string command(const std::vector<std::string_view>& words) const {
    auto deadline = std::chrono::steady_clock::now() + 60s;
    return detail::Redis(detail::ServerAddress(url), deadline).call(words, deadline).value_or("");
  }

  const std::string port = Listener().port;
  const std::string url = "redis://:hunter%402@127.0.0.1:" + port + "/3";
  test::Child server{[&] {
    return ::chdir(root().c_str()) == 0 &&
           ::execl(REDIS_SERVER, "redis-server", "--bind", "127.0.0.1", "--port", port.c_str(),
                   "--unixsocket", "socket", "--save", "", "--logfile", "server.log",
                   "--requirepass", "hunter@2", nullptr) == 0;
  }};
};

}  // namespace

TEST_SUITE_BEGIN("remote" * doctest::skip(sizeof REDIS_SERVER == 1));

TEST_CASE_FIXTURE(Cluster, "a second machine gets the result, if its own files agree") {
  const test::LogCapture log(LogLevel::debug);
  CHECK(!build(machine(url)).cached);
  CHECK(build(machine(url)).cached);
  CHECK(build(LoaderOptions{.search_paths = {root()}, .cache_dir = root() / "2"}).cached);
  set(2);
  const Compiled edited = build(machine(url));
  CHECK(edited.reason == "n.h changed");
  CHECK(value(edited.image) == 2);
  set(1);
  CHECK(value(machine(url).compile("k", {.arch = "compute_90", .rebuild = Rebuild::never}).image) ==
        1);
  const std::string socket = "unix://:hunter@2@" + (root() / "socket").native();
  CHECK(!build(machine(socket)).cached);  // it is another database
  CHECK(build(machine(socket)).cached);
  CHECK(log.count("remote") + log.count("hunter") == 0);
}

TEST_CASE_FIXTURE(Cluster, "machines that start together compile once") {
  const auto result = test::run(
      *this,
      "export CUKILN_REMOTE=" + url +
          "; for i in $(seq 16); do CUKILN_CACHE_DIR=$i cukiln compile k.cu --arch sm_90 >$i.txt & "
          "done; wait; cat *.txt | grep -o ': c[a-z]*' | sort | uniq -c | xargs; cukiln doctor | "
          "grep remote");
  CHECK(result.out == "15 : cached 1 : compiled\nok       remote   127.0.0.1:" + port + '\n');
}

TEST_CASE_FIXTURE(Cluster, "the lease of a machine that dies lapses") {
  write("n.h", test::endless_source());
  test::Child holder([&] { return build(machine(url)).cached; });
  REQUIRE(test::eventually([&] { return command({"DBSIZE"}) == "1"; }));
  holder.kill();
  set(2);
  CHECK(value(build(machine(url)).image) == 2);
  CHECK(command({"DBSIZE"}) == "3");
}

TEST_CASE_FIXTURE(Cluster, "a connection that was closed or forked is made again, in silence") {
  const test::LogCapture log;
  const Loader lasting = machine(url);
  build(lasting);
  CHECK(command({"CLIENT", "KILL", "TYPE", "normal"}) != "0");
  set(2);
  build(lasting);
  CHECK(build(machine(url)).cached);
  set(3);
  CHECK(test::Child([&] { return !build(lasting).cached; }).succeeded());
  CHECK(build(machine(url)).cached);
  CHECK(log.count("") == 0);
}

TEST_CASE_FIXTURE(Cluster, "a connection whose descriptor the host has taken over is left alone") {
  CHECK(test::Child([&] {
          const test::LogCapture log;
          const Loader lasting = machine(url);
          build(lasting);
          detail::close_from(3);
          std::array<int, 2> ends{};
          while (ends[1] < 40 && ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0) {
          }
          set(2);
          build(lasting);
          for (int fd = 3; fd <= 40; ++fd) {
            if (char byte = 0; ::recv(fd, &byte, 1, MSG_DONTWAIT) >= 0 || errno != EAGAIN)
              return false;
          }
          return build(machine(url)).cached && log.count("") == 0;
        }).succeeded());
}

TEST_CASE_FIXTURE(Cluster, "a server that was away is used again") {
  build(machine(url));
  const test::LogCapture log;
  std::string address = url;
  std::function<void()> come_back;
  std::string_view reason;
  SUBCASE("not yet listening") {
    const std::string later = Listener().port;
    address = "redis://:hunter%402@127.0.0.1:" + later + "/3";
    come_back = [&, later] { command({"CONFIG", "SET", "port", later}); };
    reason = "refused";
  }
  SUBCASE("a replica that has lost its master") {
    command({"CONFIG", "SET", "replica-serve-stale-data", "no"});
    command({"REPLICAOF", "127.0.0.1", Listener().port});
    come_back = [&] { command({"REPLICAOF", "NO", "ONE"}); };
    reason = "MASTERDOWN Link with MASTER is down";
  }
  const Loader lasting = machine(address);
  const auto hits = [&] {
    try {
      return lasting.compile("k", {.arch = "compute_90", .rebuild = Rebuild::never}).cached;
    } catch (const NotFoundError&) {
      return false;
    }
  };
  CHECK(!hits());
  come_back();
  CHECK(test::eventually(hits));
  CHECK(log.count("") == 1);
  CHECK(log.count(reason) == 1);
}

TEST_CASE("the pause doubles up to a limit, and starts again after a success") {
  detail::BackOff back_off;
  auto now = detail::BackOff::Clock::now();
  const auto pauses_for = [&](std::chrono::seconds pause, std::chrono::seconds shortest = 1s) {
    back_off.fail(now, shortest);
    now += pause;
    return !back_off.allows(now - 1ms) && back_off.allows(now);
  };
  CHECK((pauses_for(1s) && pauses_for(2s) && pauses_for(4s) && pauses_for(60s, 60s)));
  CHECK((pauses_for(120s) && pauses_for(240s) && pauses_for(300s) && pauses_for(300s)));
  CHECK(back_off.succeed());
  CHECK(pauses_for(1s));
}

TEST_CASE_FIXTURE(Cluster, "a user needs only five commands, and doctor tries just those") {
  command({"ACL", "SETUSER", "least", "on", ">pw", "~cukiln1:*", "+get", "+set", "+del", "+pexpire",
           "+eval"});
  command({"ACL", "SETUSER", "reader", "on", ">pw", "~cukiln1:*", "+get"});
  command({"ACL", "SETUSER", "stranger", "on", ">pw", "~other:*", "+@all"});
  const auto as = [&](const std::string& user) {
    return "redis://" + user + ":pw@127.0.0.1:" + port + "/0";
  };
  const auto verdict = [&](const std::string& user) {
    return test::run(*this, "CUKILN_REMOTE=" + as(user) + " cukiln doctor | grep remote").out;
  };
  CHECK(!build(machine(as("least"))).cached);
  CHECK(build(machine(as("reader"))).cached);
  CHECK(verdict("least") == "ok       remote   127.0.0.1:" + port + '\n');
  test::check_has(verdict("reader"), {"ok  ", "can only be read", "NOPERM"});
  test::check_has(verdict("stranger"), {"PROBLEM", "NOPERM", "key"});
}

TEST_CASE_FIXTURE(Cluster, "a lease that has lapsed leaves the next one alone") {
  detail::Remote remote(url);
  const detail::Hash key = detail::hash_bytes("key");
  const std::string name = "cukiln1:lock:" + key.hex();
  const auto lease = [&] { return remote.lease(key, std::chrono::steady_clock::now() + 60s); };
  auto lapsed = lease();
  command({"DEL", name});
  auto next = lease();
  lapsed.reset();
  CHECK(!command({"GET", name}).empty());
  next.reset();
  CHECK(command({"GET", name}).empty());
}

TEST_CASE_FIXTURE(Cluster, "the advised policy evicts compiles, and no result of tuning") {
  detail::Remote remote(url);
  const detail::Hash key = detail::hash_bytes("key");
  for (const char* kind : {"code", "tuned", "problems"}) remote.put({kind, key}, "bytes");
  command({"CONFIG", "SET", "maxmemory-policy", "volatile-lru"});
  command({"CONFIG", "SET", "maxmemory", "1"});
  CHECK(test::eventually([&] { return !remote.get({"code", key}); }));
  CHECK(remote.get({"tuned", key}) == "bytes");
  CHECK(remote.get({"problems", key}) == "bytes");
}

TEST_CASE_FIXTURE(Cluster, "damaged values, a full server, a wrong password and a stopped server") {
  build(machine(url));
  const auto costs_one_warning = [&](const std::string& address, std::string_view warning) {
    const test::LogCapture log;
    const Loader one = machine(address);
    for (const int number : {1, 100 + count, 200 + count}) {
      set(number);
      CHECK(value(build(one).image) == number);
    }
    set(1);
    CHECK(log.count("") == 1);
    CHECK_MESSAGE(log.count(warning) == 1, warning);
    CHECK(log.count("hunter") == 0);
  };
  command({"EVAL",
           "for _, key in ipairs(redis.call('KEYS', '*:code:*')) do redis.call('APPEND', key, "
           "'x') end",
           "0"});
  costs_one_warning(url, "damaged");
  CHECK(build(machine(url)).cached);
  costs_one_warning("redis://:hunter3@127.0.0.1:" + port, "WRONGPASS invalid username");
  costs_one_warning("redis://127.0.0.1:" + port, "NOAUTH");
  command({"CONFIG", "SET", "maxmemory", "1"});
  costs_one_warning(url, "will only be read");
  CHECK(build(machine(url)).cached);
  ::kill(server.pid(), SIGSTOP);
  costs_one_warning(url, "too slow");
  server.kill();
  costs_one_warning(url, "refused");
}

TEST_CASE_FIXTURE(Machines, "a server that talks nonsense is asked once") {
  struct Habit {
    std::string answer;
    std::chrono::milliseconds pause_after_each_byte{};
  };
  for (const Habit& habit :
       std::initializer_list<Habit>{{"HTTP/1.1 400 Bad Request\r\n"},
                                    {"*2000000000\r\n"},
                                    {"+OK\r\n+OK\r\n"},
                                    {"$99999999999\r\n" + std::string(1000, 'x'), 50ms},
                                    {"-ERR unknown command AUTH hunter2\r\n"},
                                    {"-ERR unknown command 'AUTH', with args 'hunter'\r\n"},
                                    {"$-1\r\n", 150ms}}) {
    const Listener listener;
    REQUIRE(::listen(listener.socket.get(), 1) == 0);
    int connections = 0;
    std::thread server([&] {
      while (const Descriptor client{
          ::accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
        ++connections;
        const std::size_t step = habit.pause_after_each_byte == 0ms ? habit.answer.size() : 1;
        for (std::array<char, 4096> request{};
             ::recv(client.get(), request.data(), request.size(), 0) > 0;) {
          for (std::size_t at = 0; at < habit.answer.size() &&
                                   ::send(client.get(), &habit.answer[at], step, MSG_NOSIGNAL) > 0;
               at += step)
            std::this_thread::sleep_for(habit.pause_after_each_byte);
        }
      }
    });
    {
      const test::LogCapture log(LogLevel::debug);
      const Loader one = machine("redis://:hunter2@127.0.0.1:" + listener.port);
      for (const int number : {1, 2}) {
        set(number);
        CHECK(value(build(one).image) == number);
      }
      CHECK_MESSAGE(log.count("remote cache") == 1, habit.answer);
      CHECK(log.count("hunter") == 0);
    }
    ::shutdown(listener.socket.get(), SHUT_RDWR);
    server.join();
    CHECK(connections == 1);
  }
}

TEST_CASE("addresses") {
  const detail::ServerAddress full("valkey://me:p/a:s@s@[::1]:7000/2");
  CHECK(full.user + ' ' + full.password + ' ' + full.label() + ' ' + full.database ==
        "me p/a:s@s ::1:7000 2");
  CHECK(detail::ServerAddress("redis://localhost").label() == "localhost:6379");
  for (const char* bad : {"hunter2", "redis://:hunter2", "redis://me:hunter2/1",
                          "rediss://:hunter2@localhost", "redis://localhost?password=hunter2",
                          "redis://:hunter2@localhost:99999", "unix://hunter2"}) {
    try {
      const Loader loader({.remote = bad});
      FAIL_CHECK("it took ", std::string(bad));
    } catch (const ArgumentError& error) {
      CHECK(!test::has(error.what(), "hunter"));
    }
  }
}

TEST_CASE_FIXTURE(Cluster, "machines share the results of tuning, and forget them") {
  test::Tuning own;
  const auto run = [&](const TuneOptions& with, int problem) {
    return own.run_with(Loader({.search_paths = {own.root()},
                                .cache_dir = own / std::to_string(++count),
                                .remote = url}),
                        with, {problem});
  };
  TuneOptions with = own.tiles({8, 2});
  run(with, 4);
  CHECK(run(with, 4) == 2);
  CHECK(own.only_launched());
  with.retune = Rebuild::never;
  CHECK(run(with, 5) == 2);
  CHECK(test::run(own, "CUKILN_CACHE_DIR=2 CUKILN_REMOTE=" + url + " cukiln tuning forget k")
            .status == 0);
  CHECK(run(with, 4) == 8);
}

TEST_SUITE_END();
