# .ci/full runs tidy_test.py, which needs clang-tidy.
add_test(NAME lint_layout COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/layout_test.py)
set_tests_properties(lint_layout PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools)
