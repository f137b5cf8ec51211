#include "cache/manifest.hpp"

#include "support/archive.hpp"
#include "support/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace cukiln::detail {
namespace {

/// Inner folders before those around them.
std::vector<std::uint32_t> longest_first(const Roots& roots) {
  std::vector<std::uint32_t> order(roots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t i) { return roots[i].size(); });
  return order;
}

std::string root_marker(std::size_t index) { return fmt::format("\x01{}\x02", index); }

/// Gives each input's `same_as`. `stamps` has one for each input.
std::vector<std::uint32_t> find_same_files(std::span<const Input> inputs,
                                           std::span<const Stamp> stamps) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].seen != Seen::absent) order.push_back(i);
  }
  const auto identity = [&](std::uint32_t i) {
    return std::pair(stamps[i].device, stamps[i].inode);
  };
  std::ranges::sort(order, {}, [&](std::uint32_t i) {
    return std::tuple(identity(i), inputs[i].seen != Seen::read, i);
  });
  std::vector<std::uint32_t> same_as(inputs.size(), Input::none);
  std::uint32_t first = Input::none;
  for (const std::uint32_t i : order) {
    if (first != Input::none && identity(i) == identity(first)) {
      same_as[i] = first;
    } else if (inputs[i].seen == Seen::read) {
      first = i;
    }
  }
  return same_as;
}

/// Stats inputs in a manifest's order. It spares the kernel the walk to each root, and skips all
/// that lies under a folder which is not there.
class Prober {
public:
  explicit Prober(const Roots& roots) : roots_(roots) {}

  std::optional<Stamp> stamp(const Input& input) {
    path_ = input.path;
    if (input.root == Input::none) return stamp_file(path_.c_str());
    if (input.root != root_) {
      root_ = input.root;
      folder_ = Descriptor(::open((roots_[root_] + '/').c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
      top_.clear();
    }
    if (!folder_ || path_.starts_with('/')) return stamp_file(input.under(roots_).c_str());
    if (const auto slash = path_.find('/');
        input.seen == Seen::absent && slash != std::string::npos) {
      if (top_ != input.path.substr(0, slash)) {
        top_ = input.path.substr(0, slash);
        top_missing_ = ::faccessat(folder_.get(), top_.c_str(), F_OK, 0) != 0 && errno == ENOENT;
      }
      if (top_missing_) return std::nullopt;
    }
    return stamp_file(path_.c_str(), folder_.get());
  }

private:
  const Roots& roots_;
  std::uint32_t root_ = Input::none;
  Descriptor folder_;
  std::string path_;
  std::string top_;
  bool top_missing_ = false;
};

std::string reason(const Input& input, const Roots& roots, std::string_view what) {
  const std::string path = input.under(roots);
  return fmt::format("{} {}", lies_under(path, roots[0]) ? path.substr(roots[0].size() + 1) : path,
                     what);
}

}  // namespace

std::string Input::under(const Roots& roots) const {
  return root == none ? std::string(path) : (roots[root] + '/').append(path);
}

std::optional<Hash> KnownFiles::hash(const Stamp& stamp, const Input& input, const Roots& roots) {
  const auto found = std::ranges::lower_bound(remembered_, stamp, {}, &Entries::value_type::first);
  if (found != remembered_.end() && found->first == stamp)
    return in_use_.emplace_back(*found).second;
  try {
    const std::string path = input.under(roots);
    const auto content = settles_ ? read_and_settle(path) : read_file(path);
    if (!content) return std::nullopt;
    const Hash hash = hash_bytes(content->bytes);
    if (content->settled) learn(content->stamp, hash);
    return hash;
  } catch (const FileError&) {
    return std::nullopt;  // the compile that follows will say why
  }
}

void KnownFiles::learn(const Stamp& stamp, const Hash& hash) {
  in_use_.emplace_back(stamp, hash);
  has_news_ = true;
}

KnownFiles::Entries KnownFiles::in_use() {
  std::ranges::sort(in_use_);
  in_use_.erase(std::unique(in_use_.begin(), in_use_.end()), in_use_.end());
  return in_use_;
}

Manifest make_manifest(const ObservedArtifact& observed, const Hash& artifact, const Roots& roots) {
  const std::vector<std::uint32_t> order = longest_first(roots);
  std::vector<std::pair<Input, Stamp>> entries;
  for (const Observation& seen : observed.inputs) {
    Input input{.path = seen.path, .seen = seen.seen, .hash = seen.hash};
    const auto root =
        std::ranges::find_if(order, [&](auto i) { return lies_under(seen.path, roots[i]); });
    if (root != order.end()) {
      input.root = *root;
      input.path.remove_prefix(roots[*root].size() + 1);
    }
    entries.emplace_back(input, seen.stamp);
  }
  std::ranges::sort(
      entries, {}, [](const auto& entry) { return std::pair(entry.first.root, entry.first.path); });

  Manifest manifest{artifact, observed.path_dependent ? roots : Roots()};
  std::vector<Stamp> stamps;
  for (const auto& [input, stamp] : entries) {
    manifest.inputs.push_back(input);
    stamps.push_back(stamp);
  }
  const auto same_as = find_same_files(manifest.inputs, stamps);
  for (std::size_t i = 0; i < same_as.size(); ++i) manifest.inputs[i].same_as = same_as[i];
  return manifest;
}

std::optional<std::string> find_change(const Manifest& manifest, const Roots& roots,
                                       KnownFiles& known) {
  if (!manifest.path_dependent.empty() && manifest.path_dependent != roots) {
    return "the folders moved, and the result holds their paths";
  }
  Prober prober(roots);
  std::vector<Stamp> stamps;
  stamps.reserve(manifest.inputs.size());
  for (const Input& input : manifest.inputs) {
    if (input.root != Input::none && input.root >= roots.size())
      throw CorruptData("it names no root");
    const auto stamp = prober.stamp(input);
    if (input.seen == Seen::absent && stamp) return reason(input, roots, "now exists");
    if (input.seen != Seen::absent && !stamp) return reason(input, roots, "no longer exists");
    stamps.push_back(stamp.value_or(Stamp()));
    if (input.seen == Seen::read && known.hash(stamps.back(), input, roots) != input.hash) {
      return reason(input, roots, "changed");
    }
  }
  const auto same_as = find_same_files(manifest.inputs, stamps);
  for (std::size_t i = 0; i < same_as.size(); ++i) {
    if (same_as[i] != manifest.inputs[i].same_as) {
      return reason(manifest.inputs[i], roots, "leads to another file");
    }
  }
  return std::nullopt;
}

std::string nesting_of(const Roots& roots) {
  std::string nesting = encode(roots.size());
  for (std::size_t outer = 0; outer < roots.size(); ++outer) {
    for (std::size_t inner = 0; inner < roots.size(); ++inner) {
      if (roots[inner] == roots[outer] || lies_under(roots[inner], roots[outer])) {
        nesting += encode(outer, inner, roots[inner].substr(roots[outer].size()));
      }
    }
  }
  return nesting;
}

std::string without_roots(std::string log, const Roots& roots) {
  for (const std::uint32_t i : longest_first(roots)) {
    if (!roots[i].empty()) log = replace_all(log, roots[i] + '/', root_marker(i));
  }
  return log;
}

std::string with_roots(std::string log, const Roots& roots) {
  for (std::size_t i = 0; i < roots.size() && !log.empty(); ++i) {
    log = replace_all(log, root_marker(i), roots[i] + '/');
  }
  return log;
}

}  // namespace cukiln::detail
