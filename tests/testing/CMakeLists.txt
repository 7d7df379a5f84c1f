kwire_add_test(testing
  SOURCES
    faults_test.cpp
    groups_test.cpp
    transactions_test.cpp
  LIBRARIES kwire_compiled_broker)
