#include "harness/cases.hpp"

#include "model/option_table.hpp"

#include <bit>
#include <sstream>

namespace test {
namespace {

template <class T>
double launch_on(const cukiln::Kernel& kernel, int threads) {
  std::vector<T> numbers{3, 9, 4};
  numbers.resize(1024);
  cukiln::Vector<T> out(numbers);
  kernel.launch({.block = threads}, out);
  return static_cast<double>(out[0]);
}

}  // namespace

std::vector<std::string> Cases::names() {
  std::vector<std::string> all;
  for (const auto& entry : fs::directory_iterator(folder(""))) {
    if (fs::exists(entry.path() / "kernel.cu")) all.push_back(entry.path().filename());
  }
  std::ranges::sort(all);
  return all;
}

cukiln::CompileOptions Cases::options_of(const std::string& name, const std::string& more) {
  using cukiln::detail::option_table;
  cukiln::CompileOptions options;
  std::istringstream flags(read(folder(name) / "flags") + ' ' + more);
  for (std::string flag; flags >> flag;) {
    const auto* row = std::ranges::find(option_table, flag, &cukiln::detail::OptionRow::word);
    if (row != option_table.end()) {
      row->apply(options);
    } else if (!options.flags.empty() && options.flags.back() == "-isystem") {
      options.flags.push_back(folder(name) / flag);
    } else {
      options.flags.push_back(
          flag.starts_with("-I") ? "-I" + (folder(name) / flag.substr(2)).native() : flag);
    }
  }
  return options;
}

std::vector<Expectation> Cases::expectations(const std::string& name) {
  std::vector<Expectation> all;
  Expectation next{"", "", options_of(name), 1};

  std::istringstream lines(read(folder(name) / "expect"));
  while (lines >> next.verb >> std::ws && std::getline(lines, next.text)) {
    if (next.verb == "with") {
      next.options = options_of(name, next.text);
    } else if (next.verb == "threads") {
      next.threads = std::stoi(next.text);
    } else if (next.verb != "#") {
      all.push_back(next);
    }
  }
  return all;
}

double stored_constant(const cukiln::Compiled& compiled) {
  const std::string& ptx = compiled.image;
  const auto last_operand = [&](std::size_t at) {
    const auto end = ptx.find(';', at);
    const auto start = ptx.rfind(' ', end) + 1;
    return ptx.substr(start, end - start);
  };
  auto store = ptx.find("st.global");
  while (ptx.find('+', store) < ptx.find(';', store)) store = ptx.find("st.global", store + 1);
  if (store == std::string::npos) throw std::runtime_error("nothing is stored:\n" + ptx);
  std::string value = last_operand(store);
  if (value.starts_with('%')) value = last_operand(ptx.rfind('\t' + value + ", ", store));

  const bool is_hex = value.starts_with("0f") || value.starts_with("0d");
  const std::uint64_t bits =
      is_hex ? std::stoull(value.substr(2), nullptr, 16) : std::stoull(value);
  const auto low = static_cast<std::uint32_t>(bits);
  const std::string& type = compiled.kernels.at(0).params.at(0).type;
  if (type == "float*") return std::bit_cast<float>(low);
  if (type == "double*") return std::bit_cast<double>(bits);
  if (type == "unsigned int*") return low;
  return type == "int*" ? static_cast<int>(low) : static_cast<double>(static_cast<long>(bits));
}

double first_output(const cukiln::Kernel& kernel, int threads) {
  const std::string type = kernel.info().params.at(0).type;
  if (type == "float*") return launch_on<float>(kernel, threads);
  if (type == "double*") return launch_on<double>(kernel, threads);
  if (type == "int*") return launch_on<int>(kernel, threads);
  if (type == "unsigned int*") return launch_on<unsigned>(kernel, threads);
  return type.starts_with("unsigned") ? launch_on<unsigned long>(kernel, threads)
                                      : launch_on<long>(kernel, threads);
}

}  // namespace test
