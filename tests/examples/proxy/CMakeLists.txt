if(NOT KWIRE_BUILD_EXAMPLES)
  return()
endif()

kwire_add_test(proxy_addresses SOURCES addresses_test.cpp)
target_include_directories(proxy_addresses_test PRIVATE ${PROJECT_SOURCE_DIR}/examples)

function(add_proxy_test name label file)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${label}" ENVIRONMENT
    "KWIRE_PROXY=$<TARGET_FILE:kwire-proxy>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support/clients")
endfunction()

add_proxy_test(proxy "" frames_test.py)
add_proxy_test(proxy_broker live kafka_test.py WithBroker)
add_proxy_test(proxy_legacy_broker full kafka_test.py WithLegacyBroker)
add_proxy_test(proxy_franz_go full kafka_test.py WithFranzGo)
add_proxy_test(proxy_cluster full kafka_test.py WithCluster)
