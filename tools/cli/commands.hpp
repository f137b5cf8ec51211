#pragma once

#include <cukiln/options.hpp>

#include <string>
#include <vector>

namespace cukiln::cli {

/// A failure is a file that does not compile, or a damaged cache.
enum ExitStatus { success = 0, failure = 1, trouble = 2 };

struct CompileCommand {
  std::vector<std::string> files;
  CompileOptions options;
  std::string output;
  std::string as_compiled;
  bool json = false;
};

struct BindingsCommand {
  std::string file;
  CompileOptions options;
  std::string output;
  std::string depfile;
  std::string name;
  std::string base;
  std::vector<std::string> headers;
};

struct BundleCommand {
  std::vector<std::string> files;
  CompileOptions options;
  std::vector<std::string> targets;
  std::vector<std::string> constants;
  std::string base;
  std::string output;
  std::string depfile;
  bool sources = false;
  bool calls = false;
  bool variants = false;
  bool tuning = false;
};

struct TuningCommand {
  bool forgets = false;
  /// Of a kernel or a file; empty for all.
  std::string name;
  bool all = false;
  bool csv = false;
  bool json = false;
};

int bindings(const BindingsCommand& command);
int bundle(const BundleCommand& command);
int cache(const std::string& action, const std::string& size);
int compile(const CompileCommand& command);
int doctor();
int tuning(const TuningCommand& command);
int variants(const std::string& name, bool json);
int watch(const std::string& file, CompileOptions options);

/// On a command line, a file that is here is the one that is meant, whatever CUKILN_PATH holds.
std::filesystem::path as_named(const std::string& file);
/// Whether `name` means that kernel or file. It may leave out template arguments, a folder or
/// ".cu".
bool is_named(const std::string& name, const std::string& kernel,
              const std::filesystem::path& file);
/// Throws Error.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace cukiln::cli
