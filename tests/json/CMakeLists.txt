kwire_add_test(json SOURCES writer_test.cpp message_test.cpp LIBRARIES kwire::json)
