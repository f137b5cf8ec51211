// Loading from C, and device memory.

#include "c/handles.hpp"
#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "model/option_table.hpp"

#include <algorithm>

using namespace cukiln;
using namespace cukiln::detail;

namespace {

thread_local std::string last_error;

template <class T>
std::vector<T> list_of(const char* const* strings) {
  std::vector<T> all;
  for (; strings && *strings; ++strings) all.emplace_back(*strings);
  return all;
}

CompileOptions options_of(const char* const* flags) {
  CompileOptions options;
  for (const std::string& flag : list_of<std::string>(flags)) {
    const auto equals = flag.find('=');
    const auto* row =
        std::ranges::find(detail::option_table, flag.substr(0, equals), &detail::OptionRow::word);
    if (row != detail::option_table.end() && !row->word.empty() &&
        row->is_switch() == (equals == std::string::npos)) {
      row->apply(options, flag.substr(equals + 1));
    } else {
      options.flags.push_back(flag);
    }
  }
  return options;
}

CUstream_st* as_stream(void* stream) { return static_cast<CUstream_st*>(stream); }

}  // namespace

cukiln_status detail::status_of(const std::exception& error) {
  last_error = error.what();
  if (dynamic_cast<const ArgumentError*>(&error)) return CUKILN_ARGUMENT_ERROR;
  if (dynamic_cast<const CompileError*>(&error)) return CUKILN_COMPILE_ERROR;
  if (dynamic_cast<const DriverError*>(&error)) return CUKILN_DRIVER_ERROR;
  if (dynamic_cast<const NotFoundError*>(&error)) return CUKILN_NOT_FOUND_ERROR;
  return dynamic_cast<const SetupError*>(&error) ? CUKILN_SETUP_ERROR : CUKILN_OTHER_ERROR;
}

const char* cukiln_last_error() { return last_error.c_str(); }

cukiln_status cukiln_create_loader(const char* const* search_paths, const char* cache_dir,
                                   cukiln_loader** loader) {
  return produce_into(loader, [&] {
    return new cukiln_loader{
        Loader({list_of<std::filesystem::path>(search_paths), cache_dir ? cache_dir : ""})};
  });
}

cukiln_status cukiln_load(const cukiln_loader* loader, const char* name, const char* const* flags,
                          cukiln_module** module) {
  return produce_into(module, [&] {
    return new cukiln_module{
        required(loader, "the loader")->value.load(required(name, "the name"), options_of(flags))};
  });
}

cukiln_status cukiln_load_source(const cukiln_loader* loader, const char* name, const char* text,
                                 const char* const* headers, const char* const* flags,
                                 cukiln_module** module) {
  return produce_into(module, [&] {
    Source source{.text = required(text, "the text")};
    if (name) source.name = name;
    for (; headers && headers[0]; headers += 2)
      source.headers[headers[0]] = required(headers[1], "the text of a header");
    return new cukiln_module{required(loader, "the loader")->value.load(source, options_of(flags))};
  });
}

cukiln_status cukiln_find_kernel(const cukiln_module* module, const char* name,
                                 cukiln_kernel** kernel) {
  return produce_into(kernel, [&] {
    return new cukiln_kernel{
        required(module, "the module")->value.kernel(required(name, "the name"))};
  });
}

void cukiln_destroy_loader(cukiln_loader* loader) { delete loader; }
void cukiln_destroy_module(cukiln_module* module) { delete module; }
void cukiln_destroy_kernel(cukiln_kernel* kernel) { delete kernel; }

cukiln_status cukiln_allocate(size_t bytes, void** device) {
  return produce_into(device, [&] { return detail::allocate_bytes(bytes); });
}

cukiln_status cukiln_free(void* device) {
  return guarded([&] {
    if (!device) return;
    detail::current_context();
    detail::check(detail::driver().free(detail::address_of(device)), "freeing device memory");
  });
}

cukiln_status cukiln_upload(void* device, const void* host, size_t bytes, void* stream) {
  return guarded([&] {
    detail::upload({device, bytes, 1}, bytes ? required(host, "the host pointer") : host, bytes,
                   as_stream(stream));
  });
}

cukiln_status cukiln_download(void* host, const void* device, size_t bytes, void* stream) {
  return guarded([&] {
    detail::download({const_cast<void*>(device), bytes, 1},
                     bytes ? required(host, "the host pointer") : host, bytes, as_stream(stream));
  });
}

cukiln_status cukiln_synchronize(void* stream) {
  return guarded([&] { StreamView(as_stream(stream)).synchronize(); });
}
