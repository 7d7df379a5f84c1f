find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)

add_executable(kwire-client main.cpp connection_pool.cpp consume.cpp produce.cpp)
target_include_directories(kwire-client SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(kwire-client PRIVATE kwire_program kwire::codecs CLI11::CLI11 Threads::Threads)
