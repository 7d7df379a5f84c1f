add_executable(kwire-broker main.cpp server.cpp broker.cpp cluster.cpp records.cpp fetch.cpp
  storage.cpp)
target_link_libraries(kwire-broker PRIVATE kwire_network_program kwire::codecs)
