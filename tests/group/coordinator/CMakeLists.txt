kwire_add_test(coordinator SOURCES deletion_test.cpp kafka_agrees_test.cpp membership_test.cpp
  offsets_test.cpp requests_test.cpp simulation_test.cpp transactions_test.cpp)

# To renew the cases, write this command's output to cases.txt.
add_test(NAME coordinator_live
  COMMAND bash -c "set -o pipefail; ../../../tools/kafka/java newest Judge.java | diff - cases.txt"
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(coordinator_live PROPERTIES LABELS live)
