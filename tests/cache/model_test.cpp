// Random changes to a tree of headers. After each, the cache, a watched module and a bundle must
// give what a fresh compile does. MODEL_STEPS sets how many; the last two take a quarter of that.

#include "fake_driver/fake_driver.hpp"
#include "harness/faults.hpp"
#include "support/files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

using namespace cukiln;
namespace fs = std::filesystem;

namespace {

constexpr unsigned header_count = 5;
constexpr std::array folders{".", "first", "second", "last"};

int model_steps() {
  const char* wanted = std::getenv("MODEL_STEPS");
  return wanted ? std::stoi(wanted) : 100;
}

class RandomTree : public test::Project {
public:
  /// What is being checked, which rules out the moves that it does not promise to see.
  enum class Subject { cache, watch, bundle };

  explicit RandomTree(Subject subject) : subject_(subject) {
    for (const char* folder : folders) fs::create_directories(root() / folder);
    for (unsigned i = 0; i < header_count; ++i) {
      save(place(3, i), content(i));
      write("spare" / place(3, i).filename(), content(i));
    }
    fs::create_directory_symlink("last", root() / "current");
    fs::create_directory_symlink(".", root() / "same again");
    edit_main();
    change_options();
  }

  void step() {
    const unsigned number = pick(header_count);
    // What goes from "last" comes back at the next step, so that most states compile.
    const fs::path any = place(pick(4), number);
    const fs::path spare = place(pick(3), number);
    std::error_code ignored;
    fs::rename(root() / "away", std::exchange(taken_, {}), ignored);
    switch (pick(16)) {
      case 0:
      case 1: return save(any, content(number));
      case 2: return edit_in_place(any);
      case 3: return fs::rename(place(pick(3), number), spare, ignored);
      case 4:
      case 5: return void(fs::remove(spare));
      case 6:
        return save(any, history_[any].empty()
                             ? content(number)
                             : std::string(history_[any][pick(history_[any].size())]));
      case 7:
      case 11:
        return subject_ == Subject::bundle ? save(spare, content(number)) : link(spare, number);
      case 12:
        fs::create_directory_symlink(pick(2) == 0 ? "last" : "spare", root() / "next");
        return fs::rename(root() / "next", root() / "current");
      case 13:
        if (subject_ != Subject::watch) mapped_.back() = static_cast<char>('0' + pick(10));
        return;
      case 14: return subject_ == Subject::cache ? move_tree() : save(any, content(number));
      case 8: return subject_ == Subject::watch ? edit_main() : change_options();
      case 9: return edit_main();
      case 10: return fs::rename(taken_ = place(3, number), root() / "away");
      default: return fs::last_write_time(any, fs::file_time_type::clock::now(), ignored);
    }
  }

  [[nodiscard]] CompileOptions load_options(Rebuild rebuild = Rebuild::if_changed) const {
    CompileOptions options = options_;
    for (fs::path& folder : options.include_paths) folder = spelling_ / folder;
    options.rebuild = rebuild;
    return options;
  }

  /// Empty if it does not compile.
  [[nodiscard]] std::string fresh_ptx(CompileOptions options) const {
    options.rebuild = Rebuild::always;
    try {
      return reference.compile("k", options).image;
    } catch (const CompileError&) {
      return "";
    }
  }

  /// The PTX and what was read, or the error.
  std::string result(const Loader& with, Rebuild rebuild, bool& cached) const {
    try {
      const Compiled compiled = with.compile(spelling_ / "k.cu", load_options(rebuild));
      cached = compiled.cached;
      std::string text = compiled.image;
      for (const auto& path : compiled.dependencies) text += path;
      return text;
    } catch (const CompileError& error) {
      return error.what();
    }
  }

  /// Into "k.bundle". Gives the headers that there are.
  std::vector<fs::path> pack(bool with_sources) const {
    std::string command =
        "cukiln bundle k.cu -o k.bundle --arch compute_90 -DMODE=" + std::to_string(mode_);
    for (const fs::path& folder : options_.include_paths) command += " -I" + folder.native();
    REQUIRE(test::run(*this, command + (with_sources ? " --with-sources" : "")).status == 0);
    std::vector<fs::path> headers;
    for (unsigned i = 0; i < folders.size() * header_count; ++i) {
      const fs::path path = place(i / header_count, i % header_count);
      if (fs::exists(path)) headers.push_back(path);
    }
    return headers;
  }

  const Loader reference{{.search_paths = {root()}, .cache_dir = root() / "reference"}};

private:
  template <class T>
  unsigned pick(T count) {
    return static_cast<unsigned>(random_() % static_cast<unsigned>(count));
  }
  [[nodiscard]] fs::path place(unsigned folder, unsigned number) const {
    return root() / folders.at(folder) / ('h' + std::to_string(number) + ".h");
  }

  std::string include(unsigned number) {
    const std::string name = 'h' + std::to_string(number) + ".h";
    switch (pick(5)) {
      case 0: return "#include <" + name + ">\n";
      case 1: return "#if __has_include(\"first/" + name + "\")\n+ 7\n#endif\n";
      case 2: return "#if MODE\n#include \"" + name + "\"\n#endif\n";
      case 3: return "#include \"../last/" + name + "\"\n";
      default: return "#include \"" + name + "\"\n";
    }
  }

  /// Terms of a sum. A header includes only those after it.
  std::string content(unsigned number) {
    std::string text = pick(2) == 0 ? "#pragma once\n" : "";
    for (unsigned other = number + 1; other < header_count; ++other) {
      if (pick(2) == 0) text += include(other);
    }
    return text.append("+ ").append(std::to_string(100'000 + pick(900'000)));
  }

  void save(const fs::path& path, const std::string& text) {
    if (pick(2) == 0) fs::remove(path);
    write(path, text);
    history_[path].push_back(text);
  }

  void link(const fs::path& path, unsigned number) {
    const fs::path target = place(3, number);
    fs::remove(path);
    if (pick(3) != 0)
      return fs::create_symlink(pick(2) == 0 ? target : root() / "current" / target.filename(),
                                path);
    fs::create_hard_link(target, path);
    // A watch learns of a file's other names when it next looks.
    if (subject_ == Subject::watch)
      fs::last_write_time(root() / "k.cu", fs::file_time_type::clock::now());
  }

  /// To the compiler, another spelling of the folder is a copy of it.
  void move_tree() {
    const fs::path number = std::to_string(folder_.get());
    spelling_ = std::array{root(), root() / "same again", "/proc/self/fd" / number,
                           fs::canonical("/proc/self/fd") / number}[pick(4)];
  }

  /// With the same size, inode and mtime.
  void edit_in_place(const fs::path& path) {
    if (!fs::exists(path)) return;
    const auto time = fs::last_write_time(path);
    std::string text = test::read(path);
    text.back() = static_cast<char>('0' + pick(10));
    write(path, text);
    fs::last_write_time(path, time);
  }

  void edit_main() {
    const bool folds_path = subject_ == Subject::cache && pick(3) == 0;
    write("k.cu", "__global__ void k(long* out) { *out = MODE\n#include \"h0.h\"\n#include <h" +
                      std::to_string(1 + pick(2)) + ".h>\n#include \"mapped.h\"\n" +
                      (folds_path ? "+ sizeof __BASE_FILE__; }" : "; }"));
  }

  void change_options() {
    options_ = {.defines = {{"MODE", mode_ = pick(2)}},
                .include_paths = {"first", "second", "last"},
                .arch = "compute_90"};
    if (pick(3) == 0) std::swap(options_.include_paths[0], options_.include_paths[1]);
    if (pick(4) == 0) options_.include_paths.erase(options_.include_paths.begin());
  }

  const Subject subject_;
  const detail::Descriptor folder_{::open(root().c_str(), O_PATH | O_CLOEXEC)};
  const test::Mapping mapped_{write("mapped.h", "+ 10")};
  fs::path spelling_ = root();
  std::mt19937 random_{9};
  unsigned mode_ = 0;
  CompileOptions options_;
  fs::path taken_;
  std::map<fs::path, std::vector<std::string>> history_;
};

}  // namespace

TEST_CASE("a cached result always equals a forced rebuild's") {
  RandomTree tree(RandomTree::Subject::cache);
  const int steps = model_steps();
  int hits = 0;
  int errors = 0;
  for (int i = 0; i < steps; ++i) {
    tree.step();
    bool cached = false;
    bool unused = false;
    const std::string got = tree.result(tree.loader, Rebuild::if_changed, cached);
    REQUIRE_MESSAGE(got == tree.result(tree.reference, Rebuild::always, unused), "at step ", i);
    hits += static_cast<int>(cached);
    errors += static_cast<int>(!test::has(got, ".entry"));
  }
  MESSAGE(steps, " steps: ", hits, " hits, ", errors, " errors");
  CHECK(hits > steps / 4);
  CHECK(errors > 0);
  CHECK(hits + errors < steps * 3 / 4);
}

TEST_CASE("a watched module comes to equal a forced rebuild") {
  RandomTree tree(RandomTree::Subject::watch);
  fake::State& driver = fake::reset();
  const Module module = tree.loader.load("k", tree.load_options());
  const Kernel kernel = module.kernel("k");
  const Watch watch(module, [](const Error*) {});
  const int steps = model_steps() / 4;
  int changes = 0;
  std::string last;
  for (int i = 0; i < steps; ++i) {
    tree.step();
    const std::string wanted = tree.fresh_ptx(tree.load_options());
    if (wanted.empty()) continue;
    const auto runs_it = [&] {
      driver.work.clear();
      kernel.launch({}, nullptr);
      return driver.work.back().image == wanted.substr(0, wanted.find('\0'));
    };
    REQUIRE_MESSAGE(test::eventually(runs_it), "at step ", i);
    changes += static_cast<int>(std::exchange(last, wanted) != wanted);
  }
  CHECK(changes > steps / 8);
}

TEST_CASE("a bundle gives what a compile of the load's headers would, or nothing") {
  RandomTree tree(RandomTree::Subject::bundle);
  const Loader deployed({.search_paths = {tree / "nowhere"},
                         .cache_dir = tree / "cache",
                         .bundles = {tree / "k.bundle"}});
  const int steps = model_steps() / 4;
  std::vector<fs::path> headers;
  std::string main;
  int packs = 0;
  int later_answers = 0;
  int refusals = 0;
  for (int i = 0; i < steps; ++i) {
    tree.step();
    // It rightly stands in for the main file, and for a header that has gone.
    const bool is_new = main != test::read(tree / "k.cu") || i % 8 == 0 ||
                        !std::ranges::all_of(headers, [](auto& path) { return fs::exists(path); });
    CompileOptions options = tree.load_options();
    // Only so does a load come to the headers beside the main file.
    if (!is_new) options.include_paths.push_back(tree.root());
    const std::string wanted = tree.fresh_ptx(options);
    if (wanted.empty()) continue;
    if (is_new) headers = tree.pack(++packs % 2 == 0);
    main = test::read(tree / "k.cu");
    INFO("at step ", i);
    try {
      REQUIRE(deployed.compile("k", options).image == wanted);
      later_answers += static_cast<int>(!is_new);
    } catch (const NotFoundError& error) {
      REQUIRE_MESSAGE((!is_new && packs % 2 != 0), error.what());
      ++refusals;
    }
  }
  MESSAGE(packs, " packs: ", later_answers, " later answers, ", refusals, " refusals");
  CHECK(later_answers > steps / 8);
  CHECK(refusals > 0);
}
