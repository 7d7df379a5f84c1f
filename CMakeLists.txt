cmake_minimum_required(VERSION 3.21)

file(STRINGS include/kwire/core/config.hpp version_lines REGEX "#define KWIRE_VERSION_.* [0-9]+$")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers "." kwire_version)

project(kwire VERSION ${kwire_version} LANGUAGES CXX
  DESCRIPTION "Everything Apache Kafka puts on a wire or a disk, as C++20 headers")

option(KWIRE_BUILD_TESTS "Build the tests" OFF)
option(KWIRE_BUILD_EXAMPLES "Build the examples" OFF)
option(KWIRE_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(KWIRE_BUILD_CLI "Build and install the kwire command" OFF)
option(KWIRE_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)

add_library(kwire INTERFACE)
add_library(kwire::kwire ALIAS kwire)
target_compile_features(kwire INTERFACE cxx_std_20)
target_include_directories(kwire INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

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
