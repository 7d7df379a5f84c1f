kwire_add_test(state SOURCES state_test.cpp)
