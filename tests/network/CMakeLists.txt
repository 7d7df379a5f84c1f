# What needs a cluster is in tests/testing/network.
kwire_add_test(network SOURCES mechanisms_test.cpp properties_test.cpp security_properties_test.cpp)
