kwire_add_test(compression SOURCES codecs_test.cpp LIBRARIES kwire::codecs kwire::libdeflate)
