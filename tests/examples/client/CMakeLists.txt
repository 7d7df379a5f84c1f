if(NOT KWIRE_BUILD_EXAMPLES)
  return()
endif()

# add_client_test(NAME LABEL CLASS [BROKER_OPTION...]) runs one class of client_test.py.
function(add_client_test name label class)
  set(command python3 ${CMAKE_CURRENT_SOURCE_DIR}/client_test.py ${class})
  if(ARGN)
    list(PREPEND command ${PROJECT_SOURCE_DIR}/tools/kafka/broker run --set num.partitions=4 ${ARGN} --)
  endif()
  add_test(NAME ${name} COMMAND ${command})
  set_tests_properties(${name} PROPERTIES
    LABELS "${label}" ENVIRONMENT KWIRE_CLIENT=$<TARGET_FILE:kwire-client>)
endfunction()

add_client_test(client "" WithoutBroker)
add_client_test(client_mock_cluster live WithMockCluster)
add_client_test(client_broker live WithBroker --release newest)
add_client_test(client_legacy_broker full WithBroker --release legacy)
add_client_test(client_failover full WithCluster --nodes 3
  --set default.replication.factor=3 --set min.insync.replicas=2)
