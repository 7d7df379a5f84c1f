find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)

add_executable(rdkafka_peer rdkafka_peer.cpp)
target_link_libraries(rdkafka_peer PRIVATE kwire_program ${RDKAFKA_LIBRARY})

add_executable(rdkafka_pipeline rdkafka_pipeline.cpp)
target_link_libraries(rdkafka_pipeline PRIVATE kwire_program ${RDKAFKA_LIBRARY})
