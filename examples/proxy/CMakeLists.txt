add_executable(kwire-proxy main.cpp conversation.cpp server.cpp)
target_link_libraries(kwire-proxy PRIVATE kwire_network_program kwire::codecs)
