kwire_add_test(state
  SOURCES groups_test.cpp manual_test.cpp metadata_test.cpp remote_log_metadata_test.cpp
  state_test.cpp transactions_test.cpp ../support/allocations.cpp)
set_source_files_properties(../support/allocations.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
