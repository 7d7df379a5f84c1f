foreach(name layout tidy)
  add_test(NAME lint_${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(lint_${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tools)
endforeach()
