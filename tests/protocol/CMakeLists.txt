kwire_add_test(protocol SOURCES frame_test.cpp header_test.cpp connection_test.cpp)
