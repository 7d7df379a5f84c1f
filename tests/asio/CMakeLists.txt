add_executable(asio_test
  alone_test.cpp broker_test.cpp cluster_test.cpp security_test.cpp tls_test.cpp
  transactions_test.cpp ../support/allocations.cpp)
target_link_libraries(asio_test PRIVATE kwire_test_main kwire_compiled_asio kwire::gzip)
set_source_files_properties(../support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(program $<TARGET_FILE:asio_test>)
add_test(NAME asio COMMAND ${here}/with-keys ${program} --test-suite=alone)

# The programs are tried beside the same broker, since starting one is most of the cost.
if(KWIRE_BUILD_EXAMPLES AND KWIRE_BUILD_CLI)
  add_test(NAME asio_broker COMMAND ${here}/with-keys ${here}/with-listeners
    sh -c "\"$0\" --test-suite=broker && python3 \"$1\""
    ${program} ${here}/programs_test.py)
  set_tests_properties(asio_broker PROPERTIES
    LABELS live ENVIRONMENT KWIRE_BIN=$<TARGET_FILE_DIR:kwire-client>)
endif()

add_test(NAME asio_cluster COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/broker run --nodes 3
  --set num.partitions=6 --set default.replication.factor=3 --set min.insync.replicas=2
  -- ${program} --test-suite=cluster)
set_tests_properties(asio_cluster PROPERTIES LABELS "live;full")
