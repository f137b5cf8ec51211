// The companion library, which a program opens if it is there. It sees each launch before the CUDA
// runtime does, and takes those that a variant or reloaded code is to run.

#include "cc/runtime/placed_image.hpp"
#include "driver/context.hpp"
#include "model/target.hpp"
#include "support/log.hpp"

#include <unistd.h>

#include <list>
#include <shared_mutex>

namespace cukiln::detail {
namespace {

using __cukiln::__image;
using __cukiln::__symbol;
using FunctionOf = void* (*)(const void*);

bool runs_on(const Target& target, const Target& device) {
  if (target.suffix == 'a') return target.number == device.number;
  return target.number <= device.number && (target.is_ptx || target.is_kin(device));
}

/// The one that the driver has taken from the fatbin; null if that cannot be told.
const Artifact* build_of(const ImageRecord& record, CUfunc_st* function) {
  const auto attribute = [&](int which) {
    int value = 0;
    check(driver().function_attribute(&value, which, function), "querying a kernel");
    return static_cast<unsigned>(value);
  };
  const Target device(device_arch(current_device()));
  const Artifact* best = nullptr;
  for (const Artifact& build : record.builds) {
    const Target target(build.arch);
    if (!runs_on(target, device) || target.number != attribute(cu::function_ptx_version)) continue;
    if (!best || (Target(best->arch).is_ptx == target.is_ptx && target.suffix)) best = &build;
  }
  return best;
}

class Companion {
public:
  Companion(bool specialises, bool watches)
      : watches_(watches), background_(specialises ? std::make_shared<WorkQueue>(1) : nullptr) {}

  /// The caller may hold the dynamic loader's lock, which a launch can need, so this takes no lock
  /// that a launch holds for long.
  void add(const __image* table, FunctionOf function_of) {
    const std::lock_guard lock(newcomers_mutex_);
    newcomers_.push_back({table, function_of});
  }

  void remove(const __image* table) {
    if (process_ != ::getpid()) return;
    const std::lock_guard lock(mutex_);
    take_newcomers();
    bound_.clear();
    std::erase_if(stubs_, [&](const auto& one) { return one.second.first->table == table; });
    images_.remove_if([&](const Image& one) { return one.table == table; });
  }

  /// So that what its kernels have used is saved.
  void leave_context() {
    const std::lock_guard lock(mutex_);
    if (contexts_.empty()) return;
    bound_.clear();
    for (Image& image : images_) image.placed.erase(live_context().value_or(0));
  }

  /// The same for all contexts, while the CUDA runtime still has them.
  void leave_all() {
    if (process_ != ::getpid()) return;
    const std::lock_guard lock(mutex_);
    bound_.clear();
    for (Image& image : images_) image.placed.clear();
  }

  __cukiln::__outcome launch(const void* stub, const __cukiln::__config& config, void** arguments,
                             bool is_cooperative) {
    std::shared_lock lock(mutex_);
    auto found = contexts_.empty() ? bound_.end() : bound_.find({stub, live_context().value_or(0)});
    if (found == bound_.end()) {
      lock.unlock();
      const std::optional<std::uint64_t> context = bind(stub);
      lock.lock();
      found = context ? bound_.find({stub, *context}) : bound_.end();
    }
    if (found == bound_.end() || !found->second.second) return {};
    return found->second.first->launch(*found->second.second, config, arguments, is_cooperative);
  }

private:
  struct Image {
    const __image* table;
    FunctionOf function_of;
    const void* any_stub = nullptr;
    /// Read when it is first needed. It has no units if it cannot be read.
    std::optional<ImageRecord> record{};
    std::map<const Artifact*, std::unique_ptr<Reloader>> reloaders{};
    /// By context. Null where the image is left to the runtime.
    std::map<std::uint64_t, std::unique_ptr<PlacedImage>> placed{};
  };

  void take_newcomers() {
    const std::lock_guard lock(newcomers_mutex_);
    for (Image& image : newcomers_) {
      for (const auto* unit : std::span(image.table->__units, image.table->__unit_count)) {
        for (std::size_t i = 0; unit && i < unit->__symbol_count; ++i) {
          const __symbol& one = unit->__symbols[i];
          if (one.__kind != __symbol::__kernel) continue;
          stubs_.try_emplace(one.__host, &image, one.__name);
          image.any_stub = one.__host;
        }
      }
    }
    images_.splice(images_.end(), newcomers_);
  }

  static const ImageRecord& record_of(Image& image) {
    if (image.record) return *image.record;
    ImageRecord& record = image.record.emplace();
    try {
      record =
          find_records({image.table->__record, image.table->__record_size}, "the program").at(0);
    } catch (const std::exception& error) {
      log(LogLevel::warning, "kernels run as they were built, since {}", error.what());
    }
    return record;
  }

  PlacedImage* place(Image& image, CUfunc_st* function, std::uint64_t context) {
    const auto [entry, is_new] = image.placed.try_emplace(context);
    const Artifact* const built = is_new ? build_of(record_of(image), function) : nullptr;
    if (!built) return entry->second.get();
    std::unique_ptr<Reloader>& reloader = image.reloaders[built];
    std::vector<HostCheck> hosts;
    bool is_inspected = false;
    for (Image& other : images_) {
      for (const UnitRecord& unit : record_of(other).units) {
        if (watches_) hosts.push_back(unit.host);
        is_inspected = is_inspected || unit.inspects_kernels;
      }
    }
    if (watches_ && !reloader)
      reloader = std::make_unique<Reloader>(*pipeline_, record_of(image), *built, std::move(hosts));
    CUmod_st* module = nullptr;
    check(driver().function_module(&module, function), "finding a kernel's module");
    entry->second = std::make_unique<PlacedImage>(pipeline_, record_of(image), *built, module,
                                                  reloader.get(), background_, is_inspected);
    return entry->second.get();
  }

  /// No kernel of ours has started in the context, so this is the moment to load the variants of
  /// earlier runs.
  void enter(std::uint64_t context) {
    const Target device(device_arch(current_device()));
    const auto runs = [&](const Artifact& build) { return runs_on(Target(build.arch), device); };
    for (Image& image : images_) {
      const std::vector<UnitRecord>& units = record_of(image).units;
      // To ask for a kernel that cannot load would set the program's last error.
      if (!background_ || !image.any_stub || std::ranges::none_of(record_of(image).builds, runs) ||
          pipeline_->cache().histories(history_key(unit_recipe(units.front(), ""))).empty())
        continue;
      if (void* const function = image.function_of(image.any_stub))
        place(image, static_cast<CUfunc_st*>(function), context);
    }
    use_lull();
  }

  /// Gives the runtime's context, unless the stub is not one of ours or does not load.
  std::optional<std::uint64_t> bind(const void* stub) {
    std::unique_lock lock(mutex_);
    take_newcomers();
    if (!stubs_.contains(stub)) return {};
    const FunctionOf function_of = stubs_.at(stub).first->function_of;
    // These two open libraries.
    lock.unlock();
    void* const function = function_of(stub);
    if (!function) return {};
    const std::uint64_t context = current_context();
    lock.lock();
    const auto known = stubs_.find(stub);
    if (known == stubs_.end()) return {};
    Image& image = *known->second.first;
    auto& [placed, kernel] = bound_[{stub, context}];
    const bool is_first = contexts_.insert(context).second;
    try {
      if (!pipeline_) {
        pipeline_ = std::make_shared<Pipeline>(LoaderOptions{});
        // The runtime has started by now, so this comes before its own end.
        static Companion* const self = this;
        std::ignore = std::atexit([] { self->leave_all(); });
      }
      placed = place(image, static_cast<CUfunc_st*>(function), context);
      if (placed) kernel = placed->kernel(known->second.second);
      if (is_first) enter(context);
    } catch (const Error& error) {
      log(watches_ ? LogLevel::warning : LogLevel::info, "kernels run as they were built: {}",
          error.what());
    }
    return context;
  }

  const bool watches_;
  const std::shared_ptr<WorkQueue> background_;
  const pid_t process_ = ::getpid();
  std::shared_ptr<Pipeline> pipeline_;

  std::mutex newcomers_mutex_;
  std::list<Image> newcomers_;
  /// A launch shares it, so that nothing is destroyed under one.
  std::shared_mutex mutex_;
  std::list<Image> images_;
  /// With the kernel's symbol.
  std::map<const void*, std::pair<Image*, std::string>> stubs_;
  std::map<std::pair<const void*, std::uint64_t>, std::pair<PlacedImage*, PlacedImage::Kernel*>>
      bound_;
  std::set<std::uint64_t> contexts_;
};

/// Null if it has nothing to do. It is never destroyed, as kernels may be launched during the exit.
Companion* companion() {
  static Companion* const only = []() -> Companion* {
    try {
      const bool specialises = switch_from_environment("CUKILN_SPECIALISE").value_or(true);
      const bool watches = switch_from_environment("CUKILN_WATCH").value_or(false);
      return specialises || watches ? new Companion(specialises, watches) : nullptr;
    } catch (const Error& error) {
      log(LogLevel::warning, "kernels run as they were built: {}", error.what());
      return nullptr;
    }
  }();
  return only;
}

/// What throws here has launched nothing, and the runtime then meets the same error itself.
template <auto Action, class... Arguments>
auto quietly(Arguments... arguments) noexcept {
  using Result = decltype((companion()->*Action)(arguments...));
  try {
    return (companion()->*Action)(arguments...);
  } catch (const std::exception& error) {
    log(LogLevel::debug, "{}", error.what());
    return Result();
  }
}

}  // namespace
}  // namespace cukiln::detail

extern "C" [[gnu::visibility("default")]] const __cukiln::__hooks* __CUKILN_HOOKS() {
  using namespace cukiln::detail;
  static constexpr __cukiln::__hooks hooks{
      quietly<&Companion::add>, quietly<&Companion::remove>,
      quietly<&Companion::launch, const void*, const __cukiln::__config&>, use_lull,
      quietly<&Companion::leave_context>};
  return companion() ? &hooks : nullptr;
}
