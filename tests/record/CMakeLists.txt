kwire_add_test(record
  SOURCES
    batch_test.cpp
    builder_test.cpp
    cases_test.cpp
    rewrite_test.cpp
    take_record_test.cpp
    transaction_test.cpp
    validate_test.cpp
    vectors_test.cpp
    ../support/allocations.cpp
  LIBRARIES kwire::codecs)

# Once it inlines these operators into a test, GCC takes their malloc and delete for a mismatch.
set_source_files_properties(../support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(record_live_test live/broker_test.cpp live/java_test.cpp)
target_link_libraries(record_live_test PRIVATE kwire_test_main kwire::codecs kwire::libdeflate)

add_test(NAME record_java COMMAND record_live_test --test-suite=java)
set(broker ${PROJECT_SOURCE_DIR}/tools/kafka/broker)
add_test(NAME record_broker
  COMMAND ${broker} run -- $<TARGET_FILE:record_live_test> --test-suite=broker)
add_test(NAME record_legacy_broker
  COMMAND ${broker} run --release legacy --
          $<TARGET_FILE:record_live_test> --test-suite=legacy_broker)
set_tests_properties(record_java record_broker PROPERTIES LABELS live)
set_tests_properties(record_legacy_broker PROPERTIES LABELS "live;full")
set_tests_properties(record_java record_broker record_legacy_broker
  PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
