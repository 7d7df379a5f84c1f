# This tests the tool. .ci/run has it hold the library to api.txt.
add_test(NAME released_names_tool
  COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tool_test.py)
set_tests_properties(released_names_tool PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools)
