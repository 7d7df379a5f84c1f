cmake_minimum_required(VERSION 3.21)

file(STRINGS include/kwire/core/config.hpp version_lines REGEX "#define KWIRE_VERSION_.* [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers "." kwire_version)

# No VERSION here: a parent project that states none would take it for its own.
project(kwire LANGUAGES CXX
  DESCRIPTION "Everything Apache Kafka puts on a wire or a disk, as C++20 headers")

# A parent project gets no options in its cache. It may set these as plain variables.
if(PROJECT_IS_TOP_LEVEL)
  option(KWIRE_BUILD_TESTS "Build the tests" OFF)
  option(KWIRE_BUILD_EXAMPLES "Build the examples" OFF)
  option(KWIRE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
  option(KWIRE_BUILD_CLI "Build and install the kwire command" OFF)
  option(KWIRE_INSTALL "Add the install rules" ON)
  set(kwire_header_kind "")
else()
  # As with an installed package, the parent's warnings do not apply to the headers.
  set(kwire_header_kind SYSTEM)
endif()

add_library(kwire INTERFACE)
add_library(kwire::kwire ALIAS kwire)
target_compile_features(kwire INTERFACE cxx_std_20)
target_include_directories(kwire ${kwire_header_kind} INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

include(packaging/cmake/adapters.cmake)

if(KWIRE_INSTALL)
  include(packaging/cmake/install.cmake)
endif()

if(KWIRE_BUILD_TESTS OR KWIRE_BUILD_EXAMPLES OR KWIRE_BUILD_BENCHMARKS OR KWIRE_BUILD_CLI)
  include(tools/cmake/programs.cmake)
endif()
if(KWIRE_BUILD_CLI)
  add_subdirectory(tools/cli)
endif()
if(KWIRE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KWIRE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(KWIRE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
