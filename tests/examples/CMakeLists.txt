if(NOT KWIRE_BUILD_EXAMPLES)
  message(FATAL_ERROR "The tests run the examples: set KWIRE_BUILD_EXAMPLES=ON")
endif()

add_test(NAME tour COMMAND kwire-tour)
set_tests_properties(tour PROPERTIES PASS_REGULAR_EXPRESSION
  "orders-0 @1: order-2 = one tea.*topics.0..partitions.0..replica_nodes.2.: needs 4 bytes")

foreach(release newest legacy)
  add_test(NAME produce_and_fetch_${release}
    COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/broker run --release ${release} --
      ${CMAKE_CURRENT_SOURCE_DIR}/against_kafka ${release} $<TARGET_FILE:kwire-produce-and-fetch>)
endforeach()
set_tests_properties(produce_and_fetch_newest PROPERTIES LABELS live)
set_tests_properties(produce_and_fetch_legacy PROPERTIES LABELS full)
