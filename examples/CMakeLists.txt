find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE cukiln::cukiln)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()

target_link_libraries(example_eigen PRIVATE Eigen3::Eigen)
get_target_property(eigen_dir Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
target_compile_definitions(example_eigen PRIVATE EIGEN_DIR="${eigen_dir}")
