if(CUKILN_BUILD_CLI)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
  add_executable(cukiln_cli ${sources})
  add_executable(cukiln::cli ALIAS cukiln_cli)
  target_link_libraries(cukiln_cli PRIVATE cukiln_whole cukiln_text CLI11::CLI11 nlohmann_json::nlohmann_json)
  target_compile_definitions(cukiln_cli PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
  # CLI11 and JSON are slow to optimise, and none of the command's time is spent in them.
  target_compile_options(cukiln_cli PRIVATE -O0)
  set_target_properties(cukiln_cli PROPERTIES
    OUTPUT_NAME cukiln EXPORT_NAME cli RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(CUKILN_BUILD_TESTS)
  find_package(Eigen3 REQUIRED NO_MODULE)
  find_package(nlohmann_json REQUIRED)
  file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
  add_executable(cukiln_bench EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(cukiln_bench PRIVATE cukiln_whole Eigen3::Eigen nlohmann_json::nlohmann_json)
  add_dependencies(cukiln_bench cukiln_cc)
  # These time nothing on the host, and g++ 13 misjudges fmt 9 when it optimises it.
  set_source_files_properties(bench/main.cpp bench/chart.cpp bench/programs.cpp bench/variants.cpp
    bench/described_launch.cpp PROPERTIES COMPILE_OPTIONS -O0)

  add_executable(cukiln_search_bench EXCLUDE_FROM_ALL search_bench/main.cpp)
  target_link_libraries(cukiln_search_bench PRIVATE cukiln_whole)
endif()
