# The .cpp files here only have to compile. The tests headers_together_* see to that, with each
# compiler, since they include every header anyway.
add_test(NAME released_names_tool
  COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tool_test.py)
set_tests_properties(released_names_tool PROPERTIES
  ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tools;CXX=${CMAKE_CXX_COMPILER}")
