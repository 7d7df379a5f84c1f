kwire_add_test(log SOURCES index_test.cpp rules_test.cpp)
