find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)

add_executable(rdkafka_peer rdkafka_peer.cpp)
target_link_libraries(rdkafka_peer PRIVATE kwire_program ${RDKAFKA_LIBRARY})
