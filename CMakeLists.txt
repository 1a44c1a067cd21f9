# Under cmake-js this builds the addon; otherwise the core with its tests and fuzzers.
cmake_minimum_required(VERSION 3.20)
project(rdkafka_shim LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(NODE_PROGRAM node REQUIRED)
find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

function(read_manifest list variable)
  execute_process(
    COMMAND "${NODE_PROGRAM}" "${PROJECT_SOURCE_DIR}/scripts/build/manifest.js" ${list}
    OUTPUT_VARIABLE lines OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" items "${lines}")
  set(${variable} "${items}" PARENT_SCOPE)
endfunction()

read_manifest(sources SHIM_SOURCES)
read_manifest(defines SHIM_DEFINES)
read_manifest(includeDirs SHIM_INCLUDE_DIRS)
read_manifest(archives SHIM_ARCHIVES)

include_directories(native ${SHIM_INCLUDE_DIRS})
add_compile_definitions(${SHIM_DEFINES})
if(MSVC)
  add_compile_options(/EHsc /utf-8)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN)
else()
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
endif()

if(NOT CMAKE_JS_VERSION)
  add_subdirectory(test/native)
  return()
endif()

read_manifest(units SHIM_UNITS)
add_library(rdkafka_shim MODULE ${SHIM_UNITS} ${CMAKE_JS_SRC})
set_target_properties(rdkafka_shim PROPERTIES
  PREFIX "" SUFFIX ".node" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(rdkafka_shim SYSTEM PRIVATE ${CMAKE_JS_INC} node_modules/node-addon-api)
target_compile_definitions(rdkafka_shim PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS
    NODE_ADDON_API_CPP_EXCEPTIONS_ALL NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
# binding.gyp gives the reasons for these.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(rdkafka_shim PRIVATE
    -Wno-maybe-uninitialized -Wno-restrict -Wno-subobject-linkage)
endif()
target_link_libraries(rdkafka_shim PRIVATE ${SHIM_ARCHIVES} ${CMAKE_JS_LIB})
if(WIN32)
  target_link_libraries(rdkafka_shim PRIVATE ws2_32)
elseif(APPLE)
  target_link_options(rdkafka_shim PRIVATE
    LINKER:-undefined,dynamic_lookup
    LINKER:-exported_symbol,_napi_register_module_v1
    LINKER:-exported_symbol,_node_api_module_get_api_version_v1)
else()
  target_link_options(rdkafka_shim PRIVATE
    LINKER:-z,nodelete
    LINKER:--exclude-libs,ALL
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/scripts/build/exports.map")
endif()
