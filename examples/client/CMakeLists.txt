add_library(kwire_connection_pool STATIC connection_pool.cpp)
target_link_libraries(kwire_connection_pool PUBLIC kwire_network_program)

add_executable(kwire-client main.cpp consume.cpp produce.cpp)
target_link_libraries(kwire-client PRIVATE kwire_connection_pool kwire::codecs)
