find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)

# For a program with sockets and flags.
add_library(kwire_network_program INTERFACE)
target_include_directories(kwire_network_program SYSTEM INTERFACE ${ASIO_INCLUDE_DIR})
target_link_libraries(kwire_network_program INTERFACE kwire_program CLI11::CLI11 Threads::Threads)

add_subdirectory(client)
add_subdirectory(proxy)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")  # For its sendfile.
  add_subdirectory(broker)
endif()

add_subdirectory(tour)
target_link_libraries(kwire-tour PRIVATE kwire_program)

if(UNIX)
  add_subdirectory(backup)
  add_subdirectory(test_cluster)
  add_executable(kwire-poll poll/main.cpp)
  target_link_libraries(kwire-poll PRIVATE kwire_program)
  add_executable(kwire-produce-and-fetch produce_and_fetch.cpp)
  target_link_libraries(kwire-produce-and-fetch PRIVATE kwire_program)
endif()

# From headers alone, as the README has it.
add_executable(kwire-hello hello.cpp)
target_link_libraries(kwire-hello PRIVATE kwire_program kwire::asio)

add_executable(kwire-pipeline pipeline/main.cpp)
target_link_libraries(kwire-pipeline PRIVATE kwire_compiled_asio)

add_executable(kwire-custom-codec custom_codec.cpp)
target_link_libraries(kwire-custom-codec PRIVATE kwire_program kwire::snappy)
