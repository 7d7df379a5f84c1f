add_executable(kwire-backup main.cpp partition_copy.cpp)
target_link_libraries(kwire-backup PRIVATE kwire_network_program kwire_compiled_asio)
