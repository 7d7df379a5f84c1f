if(NOT KWIRE_BUILD_EXAMPLES OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

# add_broker_test(NAME LABEL TESTS [BROKER_OPTION...]) runs a module or a class of this folder. With
# options, a real broker runs beside it.
function(add_broker_test name label tests)
  set(command python3 -B -m unittest ${tests})
  if(ARGN)
    list(PREPEND command ${PROJECT_SOURCE_DIR}/tools/kafka/broker run ${ARGN} --)
  endif()
  add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS "${label}" ENVIRONMENT
    "KWIRE_BROKER=$<TARGET_FILE:kwire-broker>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support/clients")
endfunction()

add_broker_test(broker_protocol "" protocol_test)
add_broker_test(broker_process "" process_test)
add_broker_test(broker_deletion "" deletion_test)
add_broker_test(broker_transactions "" transactions_test)
add_broker_test(broker_work "" limits_test.Work)
add_broker_test(broker_descriptors "" limits_test.Descriptors)
add_broker_test(broker_many_partitions full limits_test.ManyPartitions)
add_broker_test(example_output "" output_test)
add_broker_test(broker_kcat live clients_test.Kcat)
add_broker_test(broker_java live "clients_test.Java;clients_test.JavaConsumerProtocol")
add_broker_test(broker_java_more full "clients_test.JavaTransactions;clients_test.JavaAdmin")
add_broker_test(broker_franz_go full "clients_test.FranzGo;clients_test.FranzGoTransactions")
foreach(release newest legacy)
  # Shows that what protocol_test expects is what Kafka does.
  add_broker_test(broker_protocol_of_${release}_kafka full protocol_test --release ${release})
  add_broker_test(broker_after_${release}_kafka full clients_test.AfterKafka --release ${release}
    --set num.partitions=3 --set offsets.topic.num.partitions=5)
endforeach()
