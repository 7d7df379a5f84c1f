kwire_add_test(consumer SOURCES fetch_test.cpp position_test.cpp progress_test.cpp)
