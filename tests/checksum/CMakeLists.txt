kwire_add_test(checksum SOURCES crc32_test.cpp crc32c_test.cpp)
