# Old policies, which must not reach cukiln's functions.
cmake_minimum_required(VERSION 3.16)
project(consumer CXX)
if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(cukiln GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(cukiln)
else()
  find_package(cukiln REQUIRED COMPONENTS cli ${COMPONENT} OPTIONAL_COMPONENTS absent)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE cukiln::cukiln)
cukiln_add_bindings(consumer ${KERNELS}/scale.cu)

# Through a library, static or shared, of which a linker takes only what is asked for.
add_library(kernels)
target_link_libraries(kernels PUBLIC cukiln::cukiln)
cukiln_embed_kernels(kernels ${KERNELS}/scale.cu ARCH ${ARCH} WITH_SOURCES)
add_executable(shipped consumer.cpp)
target_link_libraries(shipped PRIVATE kernels)

add_library(settings INTERFACE)
target_compile_definitions(settings INTERFACE GAIN=6 "NOTE=\"a, b\"" PLAIN)
target_include_directories(settings INTERFACE ${KERNELS})
add_executable(alike alike.cpp)
target_link_libraries(alike PRIVATE cukiln::cukiln)
cukiln_embed_kernels(alike ${KERNELS}/scale.cu ARCH ${ARCH} LIKE settings)
