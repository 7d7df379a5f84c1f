# The scripts here point both variables at a current release.
find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)
find_path(RDKAFKA_INCLUDE_DIR librdkafka/rdkafka.h REQUIRED)
find_package(Threads REQUIRED)

foreach(name rdkafka_peer rdkafka_pipeline)
  add_executable(${name} ${name}.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${RDKAFKA_INCLUDE_DIR})
  target_link_libraries(${name} PRIVATE kwire_program ${RDKAFKA_LIBRARY} Threads::Threads)
endforeach()

# Only bench/client/run builds it, since the optimiser takes long over the whole client.
if(TARGET kwire::asio)
  add_executable(kwire_peer EXCLUDE_FROM_ALL kwire_peer.cpp)
  target_link_libraries(kwire_peer PRIVATE kwire_compiled_asio)
endif()
