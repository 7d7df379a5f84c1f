kwire_add_test(limits SOURCES limits_test.cpp ../support/allocations.cpp
  LIBRARIES kwire::codecs kwire::json)
