kwire_add_test(replication
  SOURCES changes_test.cpp kafka_agrees_test.cpp replica_choice_test.cpp rules_test.cpp
  simulation_test.cpp)

# To renew the cases, write this command's output to cases.txt.
add_test(NAME replication_live
  COMMAND bash -c "set -o pipefail; ../../tools/kafka/java legacy Judge.java | diff - cases.txt"
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(replication_live PROPERTIES LABELS live)
