kwire_add_test(schema SOURCES
  bad_input_test.cpp forms_test.cpp known_faults_test.cpp visit_test.cpp ../support/allocations.cpp)
