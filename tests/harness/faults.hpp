// Processes that die, and system calls that fail.
#pragma once

#include "harness/support.hpp"

#include <sys/types.h>

#include <span>

namespace test {

/// Until destroyed, `fault` is asked before each flock, write and rename of a file under `folder`.
/// It gives the error with which that fails, or 0.
class Faults {
public:
  Faults(const fs::path& folder, std::function<int(std::string_view call)> fault);
  ~Faults();
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;
};

/// Until destroyed, this thread looks files up as an NFS client does by default: a name that `open`
/// once missed stays missing until its folder's attributes are fetched.
class RememberedMisses {
public:
  RememberedMisses();
  ~RememberedMisses();
  RememberedMisses(const RememberedMisses&) = delete;
  RememberedMisses& operator=(const RememberedMisses&) = delete;
};

/// For the rest of this process's life and its children's, the system call fails with ENOSYS.
bool remove_system_call(long number);

/// A fork of this process, which is killed with it.
class Child {
public:
  explicit Child(const std::function<bool()>& body);
  ~Child() { kill(); }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Waits. Whether `body` gave true.
  bool succeeded();
  void kill();
  [[nodiscard]] pid_t pid() const { return pid_; }

private:
  pid_t pid_;
};

/// A whole file, mapped so that writes go to it.
class Mapping : public std::span<char> {
public:
  explicit Mapping(const fs::path& path);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
};

/// A kernel whose PTX shows a number from a header.
struct Numbered : Project {
  Numbered() {
    write("k.cu",
          "#include \"n.h\"\n__global__ void k() { asm volatile(\"// value %0\" :: \"n\"(N)); }");
    set(1);
  }
  void set(int number) const { write("n.h", "#define N " + std::to_string(number)); }
  static int value(const std::string& ptx) {
    return std::stoi(ptx.substr(ptx.find("// value ") + 9));
  }
  static cukiln::Compiled build(const cukiln::Loader& with) {
    return with.compile("k", {.arch = "compute_90"});
  }
  static cukiln::Compiled build(const cukiln::LoaderOptions& with) {
    return build(cukiln::Loader(with));
  }
  [[nodiscard]] std::vector<fs::path> files_in(const fs::path& folder) const;
};

}  // namespace test
