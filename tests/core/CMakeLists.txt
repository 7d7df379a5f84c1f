kwire_add_test(core SOURCES bytes_test.cpp reader_test.cpp result_test.cpp)
