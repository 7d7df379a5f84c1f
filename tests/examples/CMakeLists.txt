if(NOT KWIRE_BUILD_EXAMPLES)
  message(FATAL_ERROR "The tests run the examples: set KWIRE_BUILD_EXAMPLES=ON")
endif()

# Two tests each, because a test with a PASS_REGULAR_EXPRESSION ignores the exit status.
function(add_example_test name program output)
  add_test(NAME ${name} COMMAND ${program})
  add_test(NAME ${name}_output COMMAND ${program})
  set_tests_properties(${name}_output PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

add_example_test(tour kwire-tour
  "orders-0 @1: order-2 = one tea.*topics.0..partitions.0..replica_nodes.2.: needs 4 bytes")
add_example_test(custom_codec kwire-custom-codec "offset 0 has 1000 bytes.offset 1 has 1000 bytes")

foreach(release newest legacy)
  add_test(NAME produce_and_fetch_${release}
    COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/broker run --release ${release} --
      ${CMAKE_CURRENT_SOURCE_DIR}/against_kafka ${release} $<TARGET_FILE:kwire-produce-and-fetch>)
endforeach()
set_tests_properties(produce_and_fetch_newest PROPERTIES LABELS live)
set_tests_properties(produce_and_fetch_legacy PROPERTIES LABELS full)

set(broker ${PROJECT_SOURCE_DIR}/tools/kafka/broker run)
set(poll_test ${CMAKE_CURRENT_SOURCE_DIR}/poll_against_kafka $<TARGET_FILE:kwire-poll>)
add_test(NAME poll_broker COMMAND ${broker} -- ${poll_test})
add_test(NAME poll_cluster COMMAND ${broker} --nodes 3 -- ${poll_test})
set_tests_properties(poll_broker PROPERTIES LABELS live)
set_tests_properties(poll_cluster PROPERTIES LABELS full)
