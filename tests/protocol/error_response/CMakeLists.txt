add_executable(error_response_test error_response_test.cpp)
target_link_libraries(error_response_test PRIVATE kwire_test_main)

add_test(NAME error_response COMMAND error_response_test --test-suite-exclude=live)
add_test(NAME error_response_live COMMAND error_response_test --test-suite=live)
set_tests_properties(error_response_live PROPERTIES LABELS live)
