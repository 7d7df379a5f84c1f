add_executable(kwire-proxy main.cpp conversation.cpp server.cpp)
target_link_libraries(kwire-proxy PRIVATE kwire_network_program kwire::codecs)

# Asio 1.22 does not see for itself that Clang has standard coroutines.
target_compile_definitions(kwire-proxy PRIVATE ASIO_HAS_CO_AWAIT=1 ASIO_HAS_STD_COROUTINE=1)
