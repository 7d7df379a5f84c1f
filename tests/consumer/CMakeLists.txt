kwire_add_test(consumer
  SOURCES done_test.cpp fetch_test.cpp position_test.cpp progress_test.cpp trouble_test.cpp)
kwire_add_growth_test(consumer_growth SOURCES growth_test.cpp)
