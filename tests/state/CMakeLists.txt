kwire_add_test(state SOURCES remote_log_metadata_test.cpp state_test.cpp)
