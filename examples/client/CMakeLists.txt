add_executable(kwire-client main.cpp consume.cpp json_record.cpp produce.cpp)
target_link_libraries(kwire-client PRIVATE
  kwire_network_program kwire_compiled_asio kwire::codecs kwire::json)
