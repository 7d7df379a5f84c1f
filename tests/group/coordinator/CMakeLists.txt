kwire_add_test(coordinator SOURCES consumer_agrees_test.cpp consumer_simulation_test.cpp
  consumer_test.cpp deletion_test.cpp kafka_agrees_test.cpp membership_test.cpp offsets_test.cpp
  requests_test.cpp simulation_test.cpp transactions_test.cpp)
kwire_add_growth_test(coordinator_growth SOURCES growth_test.cpp)

# To renew the cases, write this command's output to cases.txt.
add_test(NAME coordinator_live
  COMMAND bash -c "set -o pipefail; ../../../tools/kafka/java newest Judge.java | diff - cases.txt"
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# Plays more of Kafka's histories than consumer_cases.txt has, which is the output of `play 6`. Then
# Kafka loads the logs of the simulation.
set(judge "../../../tools/kafka/java newest ConsumerJudge.java")
add_test(NAME coordinator_consumer_live
  COMMAND bash -c "${judge} play 60 > \"$KWIRE_CONSUMER_CASES\" && \"$0\" '-sf=*/consumer_*' &&
                   ${judge} load \"$KWIRE_CONSUMER_LOGS\"" $<TARGET_FILE:coordinator_test>
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST coordinator_consumer_live PROPERTY ENVIRONMENT
  KWIRE_CONSUMER_CASES=${CMAKE_CURRENT_BINARY_DIR}/consumer_cases.txt
  KWIRE_CONSUMER_LOGS=${CMAKE_CURRENT_BINARY_DIR}/consumer_logs.txt)
set_tests_properties(coordinator_live coordinator_consumer_live PROPERTIES LABELS live)
