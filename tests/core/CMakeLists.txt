kwire_add_test(core SOURCES algorithms_test.cpp bytes_test.cpp reader_test.cpp result_test.cpp)
