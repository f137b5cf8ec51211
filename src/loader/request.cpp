#include "loader/request.hpp"

#include "base/text.hpp"
#include "compile/options.hpp"
#include "driver/context.hpp"

namespace cukiln::detail {

Request make_request(const CompileOptions& options) {
  Request request{.rebuild = options.rebuild};
  apply_options(options, request.job);
  return request;
}

void find_links(Request& request, const CompileOptions& options, const SearchPath& search) {
  for (const auto& name : options.link) request.link.push_back(search.find(name));
}

void choose_device(Request& request) {
  try {
    if (request.job.arch.empty() && !request.is_image())
      request.device = device_arch(current_device());
  } catch (const SetupError& error) {
    throw SetupError(
        fmt::format("{}. To compile without a GPU, name a target, such as sm_90", error.what()));
  }
}

Request file_request(const std::filesystem::path& name, const CompileOptions& options,
                     const SearchPath& search, const std::optional<std::string>& found) {
  Request request = make_request(options);
  find_links(request, options, search);
  request.job.path = found ? *found : search.find(name);
  choose_device(request);
  return request;
}

Request constant_request(Request request, const std::string& expression) {
  request.link.clear();
  request.job.settings.instances.clear();
  request.job.settings.constant = expression;
  return request;
}

}  // namespace cukiln::detail
