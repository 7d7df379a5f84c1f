# The same tests run twice: on directories that real brokers wrote once, and on fresh ones.
if(NOT TARGET kwire::codecs OR NOT UNIX)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_executable(log_files_test formats_test.cpp brokers_test.cpp records_test.cpp)
target_link_libraries(log_files_test PRIVATE kwire_test_main kwire::codecs)
# It compiles the codec for every internal record, which optimising would make slow.
target_compile_options(log_files_test PRIVATE -O0 -g1 -fno-sanitize=null,alignment,vptr,object-size)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(saved ${CMAKE_CURRENT_BINARY_DIR}/saved)
set(fresh ${CMAKE_CURRENT_BINARY_DIR}/fresh)

file(REMOVE_RECURSE ${saved})
file(ARCHIVE_EXTRACT INPUT ${here}/directories.tar.xz DESTINATION ${saved})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS directories.tar.xz)

add_test(NAME log_files_write_directories COMMAND ${here}/write_directories ${fresh})
set_tests_properties(log_files_write_directories PROPERTIES
  LABELS live FIXTURES_SETUP broker_directories)

# Runs a command on the directories in `folder`.
function(add_log_files_test name folder)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(variables KWIRE_DIRECTORIES=${folder})
  if(KWIRE_BUILD_CLI)
    list(APPEND variables KWIRE=$<TARGET_FILE:kwire_cli> PYTHONPATH=${here}/../cli)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}")
  if(folder STREQUAL fresh)
    set_tests_properties(${name} PROPERTIES LABELS live FIXTURES_REQUIRED broker_directories)
  endif()
endfunction()

add_log_files_test(log_files ${saved} log_files_test)
add_log_files_test(log_files_live ${fresh} log_files_test)

if(KWIRE_BUILD_CLI)
  set(python Python3::Interpreter -B)
  foreach(command dump verify repair)
    add_log_files_test(cli_${command} ${saved} ${python} ${here}/${command}_test.py)
    add_log_files_test(cli_${command}_live ${fresh} ${python} ${here}/${command}_test.py)
  endforeach()
  add_log_files_test(cli_broker_live ${fresh} ${python} ${here}/broker_test.py)
  add_log_files_test(cli_start_up ${saved} ${python} ${here}/start_up_test.py)
  add_log_files_test(cli_edits ${saved} ${python} ${here}/edits_test.py)
  add_log_files_test(cli_edits_on_broker ${saved} ${python} ${here}/starts_test.py)
  set_tests_properties(cli_edits_on_broker PROPERTIES LABELS "live;full")
endif()
