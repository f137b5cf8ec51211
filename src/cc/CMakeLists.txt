# cukiln-cc, and the companion library that its programs open. The library depends on neither.
file(GLOB shared_sources CONFIGURE_DEPENDS program/*.cpp host/*.cpp device/*.cpp)
add_library(cukiln_cc_shared OBJECT ${shared_sources})
target_link_libraries(cukiln_cc_shared PUBLIC cukiln_inside)

file(GLOB sources CONFIGURE_DEPENDS command/*.cpp)
add_executable(cukiln_cc ${sources})
target_compile_definitions(cukiln_cc PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
# Its own time goes to the parser.
target_compile_options(cukiln_cc PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cpp)
add_library(cukiln_companion MODULE ${sources})
target_link_options(cukiln_companion PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/exports.map,-z,nodelete)
add_dependencies(cukiln_cc cukiln_companion)

# The command finds the other three files beside itself, and is reached through a link.
foreach(target IN ITEMS cukiln_cc cukiln_companion)
  target_link_libraries(${target} PRIVATE cukiln_cc_shared cukiln_text cukiln_whole)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>
    LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
endforeach()
set_target_properties(cukiln_cc PROPERTIES OUTPUT_NAME cukiln-cc)
set_target_properties(cukiln_companion PROPERTIES OUTPUT_NAME cukiln_cc)
configure_file(program/prelude.h prelude.h COPYONLY)
configure_file(program/tables.h tables.h COPYONLY)
file(CREATE_LINK src/cc/cukiln-cc ${PROJECT_BINARY_DIR}/cukiln-cc SYMBOLIC)

set(folder ${CMAKE_INSTALL_LIBEXECDIR}/cukiln)
install(TARGETS cukiln_cc cukiln_companion DESTINATION ${folder})
install(FILES program/prelude.h program/tables.h DESTINATION ${folder})
file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/cukiln/cukiln-cc)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(CREATE_LINK ${from_bin} ${CMAKE_CURRENT_BINARY_DIR}/bin/cukiln-cc SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bin/cukiln-cc TYPE BIN)
