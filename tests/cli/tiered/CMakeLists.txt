# These run on what a real broker with tiered storage writes, which takes it three starts.
if(NOT KWIRE_BUILD_CLI)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(filled ${CMAKE_CURRENT_BINARY_DIR}/filled)
add_test(NAME tiered_fill COMMAND Python3::Interpreter -B ${here}/tiered_broker.py ${filled})
set_tests_properties(tiered_fill PROPERTIES LABELS full FIXTURES_SETUP tiered_directory)

foreach(command dump repair)
  add_test(NAME tiered_${command} COMMAND Python3::Interpreter -B ${here}/${command}_test.py)
  set_tests_properties(tiered_${command} PROPERTIES
    LABELS full FIXTURES_REQUIRED tiered_directory
    ENVIRONMENT "KWIRE=$<TARGET_FILE:kwire_cli>;KWIRE_TIERED=${filled};PYTHONPATH=${here}/..")
endforeach()
