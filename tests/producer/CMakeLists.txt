find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)

kwire_add_test(producer
  SOURCES
    accumulator_test.cpp
    librdkafka_test.cpp
    partitioners_test.cpp
    producer_test.cpp
    sender_test.cpp
    ../support/allocations.cpp
  LIBRARIES kwire::lz4 ${RDKAFKA_LIBRARY})

kwire_add_growth_test(producer_growth SOURCES growth_test.cpp)
