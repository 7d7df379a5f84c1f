add_executable(kwire-test-cluster main.cpp server.cpp commands.cpp)
target_link_libraries(kwire-test-cluster PRIVATE
  kwire_network_program kwire_compiled_broker kwire::codecs)
