add_test(NAME generator COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_generator.py)
set_tests_properties(generator PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools)
