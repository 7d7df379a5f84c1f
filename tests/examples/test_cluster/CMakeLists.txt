if(NOT KWIRE_BUILD_EXAMPLES OR NOT UNIX)
  return()
endif()

# Runs a module or a class of this folder.
function(add_test_cluster_test name label tests)
  add_test(NAME ${name} COMMAND python3 -B -m unittest ${tests}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(variables KWIRE_TEST_CLUSTER=$<TARGET_FILE:kwire-test-cluster>
    PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support/clients)
  set_tests_properties(${name} PROPERTIES LABELS "${label}" ENVIRONMENT "${variables}")
endfunction()

add_test_cluster_test(test_cluster_commands "" commands_test)
add_test_cluster_test(test_cluster_librdkafka live clients_test.Librdkafka)
add_test_cluster_test(test_cluster_java live clients_test.JavaConsumerProtocol)
add_test_cluster_test(test_cluster_java_more full
  "clients_test.Java;clients_test.JavaTransactions;clients_test.JavaOlderTransactions")
add_test_cluster_test(test_cluster_java_admin full clients_test.JavaAdmin)
add_test_cluster_test(test_cluster_franz_go full
  "clients_test.FranzGo;clients_test.FranzGoTransactions")
