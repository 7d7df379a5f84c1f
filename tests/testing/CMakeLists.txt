kwire_add_test(testing
  SOURCES
    faults_test.cpp
    groups_test.cpp
    manual_test.cpp
    network/connections_test.cpp
    network/routing_test.cpp
    network/sasl_stage_test.cpp
    shared_connection_test.cpp
    simulation_test.cpp
    transactions_test.cpp
  LIBRARIES kwire_compiled_broker)

# The scenarios give their faults as lines of kwire-test-cluster, which is one of the examples.
if(TARGET kwire-test-cluster)
  target_sources(testing_test PRIVATE scenarios/scenarios_test.cpp)
  target_link_libraries(testing_test PRIVATE kwire_test_cluster_commands)

  file(GLOB tables CONFIGURE_DEPENDS scenarios/*.table)
  add_test(NAME testing_java_scenarios COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/java newest
    ${CMAKE_CURRENT_SOURCE_DIR}/scenarios $<TARGET_FILE:kwire-test-cluster> ${tables})
  set_tests_properties(testing_java_scenarios PROPERTIES
    LABELS full RUN_SERIAL ON ENVIRONMENT KAFKA_LOG_LEVEL=off)
endif()

# Only an optimised build is fast enough for all the runs.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set(seeds 10000)
else()
  set(seeds 300)
endif()
add_test(NAME testing_simulation COMMAND testing_test --test-suite=simulation)
set_tests_properties(testing_simulation PROPERTIES LABELS full ENVIRONMENT KWIRE_SEEDS=${seeds})
