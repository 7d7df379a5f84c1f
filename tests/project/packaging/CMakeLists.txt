# `.ci/full packages` runs package_managers_test.py.
add_test(NAME packaging COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/cmake_test.py)
set_tests_properties(packaging PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
