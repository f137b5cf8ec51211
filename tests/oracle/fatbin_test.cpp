#include "cc/device/fatbin.hpp"

#include "harness/programs.hpp"
#include "harness/toolkit_nvcc.hpp"
#include "support/text.hpp"

using test::Programs;

TEST_CASE_FIXTURE(Programs, "a fatbin has the bytes that the toolkit's tool gives it") {
  const std::string nvcc = test::toolkit_nvcc();
  if (nvcc.empty()) {
    MESSAGE("skipped: it needs nvcc");
    return;
  }
  write("k.cu", "__global__ void k(int* x) { *x = 1; }");
  const std::string targets = must("cukiln-cc --list-gpu-code") + "sm_90a\nsm_100a\nsm_100f\n";
  for (const std::string_view target : cukiln::detail::split(targets, '\n')) {
    const std::string_view number = target.substr(3);
    // The tool takes the comments out of PTX, so it is given what it has made of it.
    must(
        fmt::format("cukiln-cc -cubin -arch={0} k.cu && cukiln-cc -ptx -arch={0} k.cu && "
                    "sed -i 's|//.*||; s/^[ \\t]*//; s/[ \\t]\\+/ /g' k.ptx && "
                    "\"$(dirname {2})/fatbinary\" -64 --compress=false --create=k.fatbin "
                    "--image3=kind=elf,sm={1},file=k.cubin --image3=kind=ptx,sm={1},file=k.ptx",
                    target, number, nvcc));
    const std::array<cukiln::detail::Artifact, 2> builds{
        {{std::string(target), test::read(*this / "k.cubin")},
         {fmt::format("compute_{}", number), test::read(*this / "k.ptx")}}};
    CHECK_MESSAGE((cukiln::detail::write_fatbin(builds) == test::read(*this / "k.fatbin")), target);
  }
}
