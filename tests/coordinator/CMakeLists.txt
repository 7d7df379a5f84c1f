kwire_add_test(coordinator SOURCES membership_test.cpp offsets_test.cpp simulation_test.cpp)
