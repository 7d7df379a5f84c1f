kwire_add_test(group
  SOURCES answers_test.cpp assignor_test.cpp classic_test.cpp member_test.cpp revocation_test.cpp
          static_member_test.cpp subscription_test.cpp trouble_test.cpp)

set(cases ${CMAKE_CURRENT_BINARY_DIR}/assignors.txt)
add_test(NAME group_assignors_java
  COMMAND sh -c "\"$0\" newest \"$1\" 3000 > \"$2\" && exec \"$3\" --test-suite=assignors"
          ${PROJECT_SOURCE_DIR}/tools/kafka/java ${CMAKE_CURRENT_SOURCE_DIR}/Assignors.java
          ${cases} $<TARGET_FILE:group_test>)
set_tests_properties(group_assignors_java PROPERTIES
  LABELS "live;full" ENVIRONMENT KWIRE_ASSIGNOR_CASES=${cases})

add_executable(group_live_test live/attached_test.cpp live/broker_test.cpp)
target_include_directories(group_live_test PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(group_live_test PRIVATE kwire_test_main kwire::gzip kwire_compiled_asio)
kwire_build_only_for_full(group_live_test)

set(broker ${PROJECT_SOURCE_DIR}/tools/kafka/broker run
  --set group.consumer.heartbeat.interval.ms=200
  --set group.consumer.min.heartbeat.interval.ms=200)
set(live $<TARGET_FILE:group_live_test>)
add_test(NAME group_broker COMMAND ${broker} -- ${live} --test-suite=short)
add_test(NAME group_attached COMMAND ${broker} -- ${live} --test-suite=attached)
add_test(NAME group_cluster COMMAND ${broker} --nodes 3 -- ${live} --test-suite=cluster)
add_test(NAME group_outage COMMAND ${broker} -- ${live} --test-suite=outage)
add_test(NAME group_legacy_broker COMMAND ${broker} --release legacy -- ${live} --test-suite=legacy)
set_tests_properties(group_broker group_cluster group_attached group_outage group_legacy_broker
  PROPERTIES LABELS "live;full")
