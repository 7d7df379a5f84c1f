kwire_add_test(network SOURCES connections_test.cpp mechanisms_test.cpp properties_test.cpp
  routing_test.cpp sasl_stage_test.cpp security_properties_test.cpp)
