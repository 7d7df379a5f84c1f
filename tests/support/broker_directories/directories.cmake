# Log directories that real brokers wrote: once and for all, and afresh for the live tests.
include_guard(GLOBAL)

set(directories ${PROJECT_BINARY_DIR}/tests/broker_directories)
file(REMOVE_RECURSE ${directories}/saved)
file(ARCHIVE_EXTRACT INPUT ${CMAKE_CURRENT_LIST_DIR}/directories.tar.xz
  DESTINATION ${directories}/saved)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${CMAKE_CURRENT_LIST_DIR}/directories.tar.xz)

add_test(NAME write_broker_directories
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/write_directories ${directories}/fresh)
set_tests_properties(write_broker_directories PROPERTIES
  LABELS live FIXTURES_SETUP broker_directories)

# add_directories_test(NAME saved|fresh COMMAND...) runs a command with KWIRE_DIRECTORIES set.
function(add_directories_test name which)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(variables KWIRE_DIRECTORIES=${PROJECT_BINARY_DIR}/tests/broker_directories/${which})
  if(KWIRE_BUILD_CLI)
    list(APPEND variables KWIRE=$<TARGET_FILE:kwire_cli> PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}")
  if(which STREQUAL "fresh")
    set_tests_properties(${name} PROPERTIES LABELS live FIXTURES_REQUIRED broker_directories)
  endif()
endfunction()
