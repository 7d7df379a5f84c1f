kwire_add_test(network SOURCES connections_test.cpp routing_test.cpp sasl_stage_test.cpp)
