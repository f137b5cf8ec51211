find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
get_target_property(eigen_dir Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
find_path(CUDA_HEADERS cuda.h REQUIRED
  HINTS ENV CUKILN_CUDA_HOME ENV CUDA_HOME ENV CONDA_PREFIX PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include nvidia/cu13/include nvidia/cuda_runtime/include targets/x86_64-linux/include)

# It takes the driver's name, so a program that links it finds it when it opens the driver.
add_library(fake_driver SHARED fake_driver/fake_driver.cpp)
target_include_directories(fake_driver SYSTEM PUBLIC ${CUDA_HEADERS})
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY fake CXX_VISIBILITY_PRESET default)

add_library(fake_runtime SHARED fake_runtime/fake_runtime.cpp)
target_include_directories(fake_runtime PRIVATE .)
target_link_libraries(fake_runtime PRIVATE fake_driver)
set_target_properties(fake_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY fake CXX_VISIBILITY_PRESET default)
target_compile_options(fake_runtime PRIVATE -O0)

add_library(test_harness STATIC harness/cases.cpp harness/support.cpp harness/main.cpp)
target_include_directories(test_harness PUBLIC .)
target_include_directories(test_harness SYSTEM PUBLIC ${CUDA_HEADERS})
target_link_libraries(test_harness PUBLIC cukiln_whole doctest::doctest)
target_compile_definitions(test_harness PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}"
  EIGEN_DIR="${eigen_dir}" CXX="${CMAKE_CXX_COMPILER}")
# The tests spend their time in NVRTC, so optimising them only slows the build.
target_compile_options(test_harness PUBLIC -O0)

# One CTest test for each source file, so that they run side by side.
function(add_suite target)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE test_harness)
  foreach(source IN LISTS sources)
    string(REPLACE _test.cpp "" name ${source})
    add_test(NAME ${name} COMMAND ${target} --source-file=*/${source} --test-suite-exclude=slow)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
      SKIP_REGULAR_EXPRESSION "skipped: it needs " FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
  endforeach()
endfunction()

set(folders bundle cache cc cli driver faults fuzz image launch loader model options pipeline support
  toolchain tune variant worker)
list(TRANSFORM folders APPEND /*_test.cpp)
add_suite(cukiln_tests ${folders})
target_link_libraries(cukiln_tests PRIVATE fake_driver nlohmann_json::nlohmann_json Eigen3::Eigen)
target_include_directories(cukiln_tests PRIVATE bindings)
cukiln_add_bindings(cukiln_tests bindings/shapes.cu HEADERS types.hpp
  OPTIONS -DCOUNT=short "-DNOTE=\"a, b\"" --kernel "scale<float, 4>")

target_link_libraries(cukiln_tests PRIVATE cukiln_text)
add_dependencies(cukiln_tests cukiln_cli cukiln_cc fake_runtime)
target_sources(cukiln_tests PRIVATE harness/faults.cpp)
target_link_options(cukiln_tests PRIVATE LINKER:--wrap=flock,--wrap=write,--wrap=rename,--wrap=open,--wrap=statx)
find_program(REDIS_SERVER NAMES redis-server valkey-server)
if(NOT REDIS_SERVER OR NOT CUKILN_REDIS)
  set(REDIS_SERVER "")
  set_tests_properties(cache/remote PROPERTIES DISABLED ON)
endif()
target_compile_definitions(cukiln_tests PRIVATE REDIS_SERVER="${REDIS_SERVER}")

# Built by `tools/dev fuzz`, with clang.
foreach(name IN ITEMS bundle entry host_code ptx signature)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL fuzz/main.cpp)
  target_include_directories(fuzz_${name} PRIVATE .)
  target_compile_definitions(fuzz_${name} PRIVATE TARGET=${name})
  target_link_libraries(fuzz_${name} PRIVATE cukiln_whole cukiln_text -fsanitize=fuzzer)
endforeach()
# The older kind of run path, which unlike the newer wins over a real driver on LD_LIBRARY_PATH.
target_link_options(cukiln_tests PRIVATE LINKER:--disable-new-dtags)

add_suite(cukiln_oracle_tests oracle/*_test.cpp)
target_sources(cukiln_oracle_tests PRIVATE oracle/oracle.cpp ../src/cc/device/fatbin.cpp)
add_dependencies(cukiln_oracle_tests cukiln_cc fake_runtime)
set_target_properties(cukiln_oracle_tests PROPERTIES EXCLUDE_FROM_ALL ON)

add_suite(cukiln_gpu_tests gpu/*_test.cpp)
target_sources(cukiln_gpu_tests PRIVATE harness/needs_gpu.cpp)
target_link_libraries(cukiln_gpu_tests PRIVATE Eigen3::Eigen)
add_dependencies(cukiln_gpu_tests cukiln_cli cukiln_cc)

add_executable(with_gpu harness/with_gpu.cpp harness/needs_gpu.cpp)
target_link_libraries(with_gpu PRIVATE cukiln::cukiln)

enable_language(C)
add_executable(c_test c/c_test.c)
set_target_properties(c_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_test PRIVATE -pedantic)
target_compile_definitions(c_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(c_test PRIVATE cukiln::cukiln)
add_test(NAME c COMMAND c_test)
set_tests_properties(c PROPERTIES
  ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:fake_driver>)
add_test(NAME gpu/c COMMAND with_gpu $<TARGET_FILE:c_test> gpu)
set_tests_properties(gpu/c PROPERTIES SKIP_RETURN_CODE 77)

# The sanitizers have an operator new of their own.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_suite(cukiln_cost_tests c/cost_test.cpp)
  target_link_libraries(cukiln_cost_tests PRIVATE fake_driver)
  target_link_options(cukiln_cost_tests PRIVATE
    LINKER:--wrap=pthread_mutex_lock,--disable-new-dtags,--no-as-needed)
endif()

find_program(PYTHON python3)
# A sanitised library cannot be opened by a program that is not.
if(PYTHON AND CUKILN_BUILD_C_LIBRARY AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(example ${PROJECT_SOURCE_DIR}/examples/pytorch.py)
  add_test(NAME c/ctypes COMMAND ${PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/c/ctypes_test.py
    $<TARGET_FILE:fake_driver> $<TARGET_FILE:cukiln_c> ${example})
  add_test(NAME gpu/pytorch COMMAND with_gpu /bin/sh -c
    "\"$0\" -c 'import torch' || exit 77; exec \"$0\" \"$@\"" ${PYTHON} ${example} $<TARGET_FILE:cukiln_c>)
  set_tests_properties(c/ctypes gpu/pytorch PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT CUKILN_CACHE_DIR=${PROJECT_BINARY_DIR}/cukiln-cache)
endif()

add_executable(debugged gpu/debugged.cpp)
target_link_libraries(debugged PRIVATE cukiln::cukiln)
add_test(NAME gpu/debuggers COMMAND with_gpu ${CMAKE_CURRENT_SOURCE_DIR}/gpu/debuggers $<TARGET_FILE:debugged>)
set_tests_properties(gpu/debuggers PROPERTIES SKIP_RETURN_CODE 77)

foreach(way IN ITEMS installed deb fetched c++23 clang gpu)
  set(command ${CMAKE_CURRENT_SOURCE_DIR}/package/run ${PROJECT_BINARY_DIR} ${way})
  if(way STREQUAL gpu)
    add_test(NAME gpu/package COMMAND with_gpu ${command})
    set_tests_properties(gpu/package PROPERTIES SKIP_RETURN_CODE 77)
  else()
    add_test(NAME package/${way} COMMAND ${command})
    set_tests_properties(package/${way} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()
# For `tools/dev test-all`: other builds, other compilers, and cases that repeat a compile many times.
add_test(NAME repeats COMMAND cukiln_tests --test-suite=slow)
set_tests_properties(repeats PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
get_directory_property(slow TESTS)
list(FILTER slow INCLUDE REGEX "^(oracle/|package/|repeats$)")
set_tests_properties(${slow} PROPERTIES LABELS slow)
set_tests_properties(cache/model PROPERTIES TIMEOUT 3600)
# A program that is not sanitised cannot load libraries that are.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set_tests_properties(cc/command cc/companion cc/language gpu/programs PROPERTIES DISABLED ON)
endif()

add_test(NAME layout COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layout/run)
add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/run ${PROJECT_BINARY_DIR})

# The longest had better start first.
set_tests_properties(package/fetched repeats cc/algorithms worker/skip worker/cases oracle/macros oracle/types cache/model
  PROPERTIES COST 1000)

# The examples check themselves. All but the demo need a GPU.
if(CUKILN_BUILD_EXAMPLES)
  add_test(NAME demo COMMAND example_demo WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  get_directory_property(examples DIRECTORY ../examples BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM examples example_demo)
  foreach(example IN LISTS examples)
    add_test(NAME gpu/${example} COMMAND with_gpu $<TARGET_FILE:${example}>
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(gpu/${example} PROPERTIES SKIP_RETURN_CODE 77
      ENVIRONMENT CUKILN_CACHE_DIR=${PROJECT_SOURCE_DIR}/cache)
  endforeach()
endif()
