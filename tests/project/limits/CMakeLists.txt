kwire_add_test(limits SOURCES limits_test.cpp ../../support/allocations.cpp
  LIBRARIES kwire::codecs kwire::json)
# A refusal that turns slow or greedy fails here, even where no allocation is counted.
set_tests_properties(limits PROPERTIES TIMEOUT 120 ENVIRONMENT ASAN_OPTIONS=hard_rss_limit_mb=1024)
