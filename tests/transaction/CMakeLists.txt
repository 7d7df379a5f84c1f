kwire_add_growth_test(transaction_coordinator
  SOURCES coordinator_test.cpp growth_test.cpp kafka_agrees_test.cpp verifier_test.cpp)

# To renew the cases, write the output of `judge coordinator 12` and `judge leader 12` to the files.
set(judge "KAFKA_LOG_LEVEL=off ../../tools/kafka/java newest judge")
set(cases ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME transaction_coordinator_java
  COMMAND sh -c "${judge} coordinator 1000 > '${cases}/coordinator_cases.txt' &&
                 ${judge} leader 500 > '${cases}/leader_cases.txt' && exec \"$0\" --test-suite=judged"
          $<TARGET_FILE:transaction_coordinator_test>
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(transaction_coordinator_java PROPERTIES
  LABELS "live;full" ENVIRONMENT KWIRE_TRANSACTION_CASES=${cases})

add_executable(transaction_coordinator_live_test live/broker_test.cpp)
target_link_libraries(transaction_coordinator_live_test PRIVATE kwire_test_main)
kwire_build_only_for_full(transaction_coordinator_live_test)
foreach(version 0 2)
  add_test(NAME transaction_coordinator_broker_${version}
    COMMAND ${PROJECT_SOURCE_DIR}/tools/kafka/broker run
            --format=--feature=transaction.version=${version}
            -- $<TARGET_FILE:transaction_coordinator_live_test>)
  set_tests_properties(transaction_coordinator_broker_${version} PROPERTIES
    LABELS "live;full" ENVIRONMENT KWIRE_TRANSACTION_VERSION=${version})
endforeach()
