add_executable(io_test
  broker_test.cpp
  crash_test.cpp
  descriptors_test.cpp
  faulty_system.cpp
  growth_test.cpp
  kafka_test.cpp
  own_files_test.cpp
  partition_test.cpp
  recovery_test.cpp
  script.cpp
  tiered_test.cpp
  torn_tail_test.cpp)
find_package(Threads REQUIRED)
target_link_libraries(io_test PRIVATE kwire_test_main kwire::codecs Threads::Threads)

# faulty_system.cpp takes these calls. Fortified headers would rename some of them.
foreach(call open pread pwrite fsync ftruncate fstat futimens rename unlink mkdir opendir)
  target_link_options(io_test PRIVATE LINKER:--wrap=${call})
endforeach()
target_compile_options(io_test PRIVATE -U_FORTIFY_SOURCE)

set(broker ${PROJECT_SOURCE_DIR}/tools/kafka/broker)
add_test(NAME io COMMAND io_test --test-suite-exclude=java*,broker)
add_test(NAME io_every_call COMMAND io_test "--test-case=*any one call*,*at any call")
set_tests_properties(io_every_call PROPERTIES LABELS full ENVIRONMENT KWIRE_EVERY_CALL=1)
add_test(NAME io_java COMMAND io_test --test-suite=java)
add_test(NAME io_java_full COMMAND io_test --test-suite=java_full)
add_test(NAME io_broker COMMAND ${broker} run -- $<TARGET_FILE:io_test> --test-suite=broker)
add_test(NAME io_legacy_broker
  COMMAND ${broker} run --release legacy -- $<TARGET_FILE:io_test> --test-suite=broker)
set_tests_properties(io_java io_broker PROPERTIES LABELS live)
set_tests_properties(io_java_full io_legacy_broker PROPERTIES LABELS "live;full")
