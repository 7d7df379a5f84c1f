add_executable(kwire-broker main.cpp server.cpp broker.cpp storage.cpp folders.cpp disk_log.cpp)
target_link_libraries(kwire-broker PRIVATE
  kwire_network_program kwire_compiled_broker kwire::codecs)
