# Apart from the sockets, so that a test can give the same lines to a cluster in its own process.
add_library(kwire_test_cluster_commands STATIC commands.cpp edits.cpp)
target_include_directories(kwire_test_cluster_commands INTERFACE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(kwire_test_cluster_commands
  PUBLIC kwire_program kwire_compiled_broker PRIVATE kwire::json)

add_executable(kwire-test-cluster main.cpp server.cpp)
target_link_libraries(kwire-test-cluster PRIVATE
  kwire_network_program kwire_test_cluster_commands kwire::codecs)
