kwire_add_test(broker SOURCES coordinators_test.cpp fetch_test.cpp limits_test.cpp settings_test.cpp
  LIBRARIES kwire_compiled_broker kwire::json kwire::lz4)

if(KWIRE_BUILD_CLI AND KWIRE_BUILD_EXAMPLES AND UNIX)
  # The coordinators' topics have as many partitions as the test cluster gives them.
  add_test(NAME broker_as_kafka
    COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/broker run
      --set offsets.topic.num.partitions=5 --set transaction.state.log.num.partitions=5 --
      python3 -B -m unittest as_kafka_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(broker_as_kafka PROPERTIES LABELS full ENVIRONMENT
    "KWIRE=$<TARGET_FILE:kwire_cli>;KWIRE_TEST_CLUSTER=$<TARGET_FILE:kwire-test-cluster>")
endif()
