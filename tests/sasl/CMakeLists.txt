kwire_add_test(sasl SOURCES scram_test.cpp LIBRARIES kwire::sasl)

add_executable(sasl_broker_test broker_test.cpp)
target_link_libraries(sasl_broker_test PRIVATE kwire_test_main kwire::sasl)
kwire_build_only_for_full(sasl_broker_test)
add_test(NAME sasl_broker
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/with-users $<TARGET_FILE:sasl_broker_test>)
set_tests_properties(sasl_broker PROPERTIES LABELS "live;full")
