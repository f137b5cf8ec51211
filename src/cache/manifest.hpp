// What a result depends on, in a form that holds wherever the folders have been moved.
#pragma once

#include "model/artifact.hpp"

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// The folders that a request's paths start from. The first is the main file's.
using Roots = std::vector<std::string>;

struct Input {
  static constexpr std::uint32_t none = 0xffffffff;

  /// An index into the roots, or `none` if `path` is absolute.
  std::uint32_t root = none;
  /// A view into whatever the manifest was made or decoded from.
  std::string_view path{};
  Seen seen = Seen::absent;
  Hash hash{};
  /// The first input that was read and is the same file as this one, since `#pragma once` tells a
  /// link from a copy.
  std::uint32_t same_as = none;

  static auto fields(auto& s) { return std::tie(s.root, s.path, s.seen, s.hash, s.same_as); }
  [[nodiscard]] std::string under(const Roots& roots) const;
};

struct Manifest {
  Hash artifact{};
  /// If not empty, it holds under these roots only.
  Roots path_dependent{};
  /// By root and then path, so that the user's files, which change most, are checked first.
  std::vector<Input> inputs{};
  /// Of the main file, for a person who lists the cache.
  std::string_view name{};

  static auto fields(auto& s) { return std::tie(s.artifact, s.path_dependent, s.inputs, s.name); }
};

/// The hashes of files that had settled, by their stamps on this machine.
class KnownFiles {
public:
  using Entries = std::vector<std::pair<Stamp, Hash>>;

  /// One that reads every file, and learns only what it is told.
  KnownFiles() = default;
  /// `remembered` is sorted.
  explicit KnownFiles(Entries remembered) : remembered_(std::move(remembered)), settles_(true) {}

  /// Reads the file unless its stamp is known. Nothing if it cannot be read.
  std::optional<Hash> hash(const Stamp& stamp, const Input& input, const Roots& roots);
  void learn(const Stamp& stamp, const Hash& hash);

  [[nodiscard]] bool has_news() const { return has_news_; }
  /// Those that were asked about or learnt, sorted.
  Entries in_use();

private:
  Entries remembered_;
  Entries in_use_;
  bool settles_ = false;
  bool has_news_ = false;
};

/// The manifest views into `observed`.
Manifest make_manifest(const ObservedArtifact& observed, const Hash& artifact, const Roots& roots);

/// Nothing if a compile under `roots` would see the same files; else why not, for a person.
std::optional<std::string> find_change(const Manifest& manifest, const Roots& roots,
                                       KnownFiles& known);

/// How the roots lie within each other. A path under two of them is recorded under one, so a
/// manifest holds only where this is the same.
std::string nesting_of(const Roots& roots);

/// Takes the roots out of a compiler's log, and puts those of another request in.
std::string without_roots(std::string log, const Roots& roots);
std::string with_roots(std::string log, const Roots& roots);

}  // namespace cukiln::detail
