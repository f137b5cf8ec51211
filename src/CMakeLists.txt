include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

# What code inside the project needs, and consumers do not.
add_library(cukiln_inside INTERFACE)
target_include_directories(cukiln_inside INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_include_directories(cukiln_inside SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_link_libraries(cukiln_inside INTERFACE spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})

set(host_macros ${CMAKE_CURRENT_BINARY_DIR}/host_macros.txt)
set(host_headers ${CMAKE_CURRENT_BINARY_DIR}/host_headers.txt)
set(list_macros ${PROJECT_SOURCE_DIR}/cmake/list-host-macros)
add_custom_command(OUTPUT ${host_macros} ${host_headers} DEPENDS ${list_macros} VERBATIM
  COMMAND bash ${list_macros} ${host_macros} ${host_headers} ${CMAKE_CXX_COMPILER})

# Part of every cache key: all the code that decides what a compile gives and how it is stored, and
# what a worker and its host say to each other.
file(GLOB_RECURSE keyed CONFIGURE_DEPENDS
  support/* model/* options/* toolchain/* image/* pool/* worker/* recipe/* cache/* bundle/* pipeline/* tune/trial/*
  ${PROJECT_SOURCE_DIR}/include/cukiln/device/*)
list(APPEND keyed ${host_macros} ${host_headers})
add_custom_command(OUTPUT worker_hash.cpp DEPENDS ${keyed} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUT=worker_hash.cpp "-DFILES=${keyed}"
          -P ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake)

# What both the library and the worker use. The worker replaces fopen and limits its own address
# space, so it is built without sanitizers, and a sanitised build compiles these twice.
file(GLOB common_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  support/*.cpp model/*.cpp image/*.cpp driver/*.cpp launch/*.cpp tune/trial/*.cpp)
list(APPEND common_sources ${CMAKE_CURRENT_BINARY_DIR}/worker_hash.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/worker_hash.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(cukiln_common OBJECT ${common_sources})
target_link_libraries(cukiln_common PUBLIC cukiln_inside)

# The parts of the worker that need none of its hooks, which the command and the tests call too.
file(GLOB text_sources CONFIGURE_DEPENDS worker/compiler/messages.cpp worker/unit/probes.cpp worker/source/*.cpp worker/respell/*.cpp
  worker/host_code/*.cpp worker/dialect/literals.cpp worker/compiler/nvrtc.cpp worker/link/sharing.cpp worker/variant/*.cpp)
add_library(cukiln_text OBJECT EXCLUDE_FROM_ALL ${text_sources})
target_link_libraries(cukiln_text PUBLIC cukiln_inside)

file(GLOB_RECURSE worker_sources CONFIGURE_DEPENDS worker/*.cpp)
list(REMOVE_ITEM worker_sources ${text_sources})
add_executable(cukiln-worker ${worker_sources})
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR NOT PROJECT_IS_TOP_LEVEL)
  target_sources(cukiln-worker PRIVATE ${common_sources} ${text_sources})
  add_dependencies(cukiln-worker cukiln_common)
else()
  target_link_libraries(cukiln-worker PRIVATE cukiln_common cukiln_text)
endif()
target_link_libraries(cukiln-worker PRIVATE cukiln_inside)
target_compile_options(cukiln-worker PRIVATE -fno-sanitize=all)
target_link_options(cukiln-worker PRIVATE -fno-sanitize=all $<$<NOT:$<CONFIG:Debug>>:-s>
  LINKER:--as-needed,--export-dynamic)
set_target_properties(cukiln-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}> INSTALL_RPATH_USE_LINK_PATH ON)
cukiln_embed_file(cukiln-worker cukiln_host_macros ${host_macros})
cukiln_embed_file(cukiln-worker cukiln_host_headers ${host_headers})
cukiln_embed_headers(cukiln-worker cukiln_headers
  ${CMAKE_CURRENT_SOURCE_DIR}/worker/dialect/headers * ${PROJECT_SOURCE_DIR}/include cukiln/device/*)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(worker|cc)/")
list(REMOVE_ITEM sources ${common_sources})
add_library(cukiln_objects OBJECT ${sources})
target_link_libraries(cukiln_objects PUBLIC cukiln_inside)
# Apart, so that the rest need not wait for the worker.
add_library(cukiln_embedded OBJECT)
cukiln_embed_file(cukiln_embedded cukiln_worker ${CMAKE_CURRENT_BINARY_DIR}/cukiln-worker)
add_dependencies(cukiln_embedded cukiln-worker)
set(objects $<TARGET_OBJECTS:cukiln_objects> $<TARGET_OBJECTS:cukiln_common>
  $<TARGET_OBJECTS:cukiln_embedded>)
set(hiredis "")
if(CUKILN_REDIS)
  set(hiredis ${HIREDIS_LIBRARY})
  target_include_directories(cukiln_objects SYSTEM PRIVATE ${HIREDIS_INCLUDE_DIR})
  target_compile_definitions(cukiln_objects PRIVATE CUKILN_REDIS)
endif()

add_library(cukiln ${objects})
add_library(cukiln::cukiln ALIAS cukiln)
target_compile_features(cukiln PUBLIC cxx_std_20)
target_include_directories(cukiln PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(cukiln PRIVATE spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
if(CUKILN_REDIS)
  # The installed cukilnConfig.cmake finds it again, where the package is used.
  target_link_libraries(cukiln PRIVATE $<BUILD_INTERFACE:${hiredis}> $<INSTALL_INTERFACE:cukiln_hiredis>)
endif()
target_link_options(cukiln PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(cukiln PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The C interface alone, always shared, for other languages to open. It has a name of its own, or
# -lcukiln would prefer it to the static library.
if(CUKILN_BUILD_C_LIBRARY)
  add_library(cukiln_c SHARED ${objects})
  add_library(cukiln::c ALIAS cukiln_c)
  target_include_directories(cukiln_c PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(cukiln_c PRIVATE
    $<BUILD_INTERFACE:spdlog::spdlog> Threads::Threads ${CMAKE_DL_LIBS} ${hiredis})
  target_link_options(cukiln_c PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports_c.map)
  set_target_properties(cukiln_c PROPERTIES EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION 0
    INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The same code with nothing hidden, for the command and the tests.
add_library(cukiln_whole STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(cukiln_whole PUBLIC cukiln_inside ${hiredis})

if(CUKILN_BUILD_CLI)
  add_subdirectory(cc)
endif()
