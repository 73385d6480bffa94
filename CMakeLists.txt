cmake_minimum_required(VERSION 3.25)
project(sluice VERSION 0.1.0 LANGUAGES C CXX)

option(SLUICE_TESTS "Build the tests and the benchmarks" ON)
option(SLUICE_FUZZ "Build the fuzzers, which need Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/generated.cmake)

add_subdirectory(proto)

# Most of a file's compile time goes on library headers, so a target's files are compiled in groups.
# They must therefore not define the same name, even in anonymous namespaces.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

# Generated code, above, is not held to these.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Werror)
# GCC 12 sees overlaps in std::string that aren't there.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# And in its own AVX-512 intrinsics.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
# Clang blames the caller for what libstdc++ 12's stable_sort uses.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)

add_subdirectory(client/cpp)

# After the client, which is installed as a library that any compiler must be able to link.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  string(REGEX MATCH "^[0-9]+" clang_version "${CMAKE_CXX_COMPILER_VERSION}")
  add_compile_options(-flto=thin)
  # A Value is written as two words. Copying it as one vector would stall until both are stored.
  add_compile_options(-mno-implicit-float)
  add_link_options(-fuse-ld=lld-${clang_version} "LINKER:--thinlto-cache-dir=${PROJECT_BINARY_DIR}/lto")
endif()

add_subdirectory(server)

if(SLUICE_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tools)
  add_subdirectory(tests)
endif()

include(cmake/package.cmake)
