include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cukiln)

install(DIRECTORY include/cukiln TYPE INCLUDE)
install(TARGETS cukiln EXPORT cukiln)
install(TARGETS cukiln-worker DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/cukiln)
if(CUKILN_BUILD_CLI)
  install(TARGETS cukiln_cli EXPORT cukiln)
endif()
install(EXPORT cukiln NAMESPACE cukiln:: FILE cukilnTargets.cmake DESTINATION ${package_dir})

get_target_property(library_type cukiln TYPE)
configure_file(cmake/cukilnConfig.cmake.in cukilnConfig.cmake @ONLY)
write_basic_package_version_file(cukilnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cukilnConfig.cmake ${PROJECT_BINARY_DIR}/cukilnConfigVersion.cmake
  cmake/cukilnFunctions.cmake DESTINATION ${package_dir})
