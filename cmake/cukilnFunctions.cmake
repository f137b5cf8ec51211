# cukiln_add_bindings(TARGET FILE [NAME STRUCT] [HEADERS HEADER...] [OPTIONS ARG...])
#
# Lets TARGET include "<FILE's stem>_kernels.hpp", which is made again whenever FILE or anything
# that it includes changes. OPTIONS are those of `cukiln compile`; paths in them start from the
# current source folder.
function(cukiln_add_bindings target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" NAME "HEADERS;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cukiln_add_bindings does not know: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  cmake_path(GET file STEM stem)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_bindings)
  set(header ${folder}/${stem}_kernels.hpp)
  list(TRANSFORM arg_HEADERS PREPEND --header=)
  if(arg_NAME)
    set(name --name=${arg_NAME})
  else()
    set(name "")
  endif()
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${header} DEPENDS ${file} cukiln::cli DEPFILE ${header}.d VERBATIM
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CMAKE_COMMAND} -E env CUKILN_CACHE_DIR=${CMAKE_BINARY_DIR}/cukiln-cache
            $<TARGET_FILE:cukiln::cli> bindings ${file} -o ${header} --depfile ${header}.d ${name}
            ${arg_HEADERS} ${arg_OPTIONS})
  target_sources(${target} PRIVATE ${header})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
