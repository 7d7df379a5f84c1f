find_package(CLI11 REQUIRED)
find_package(Iconv REQUIRED)
find_package(Threads REQUIRED)
find_path(KWIRE_PCAP_INCLUDE_DIR pcap/pcap.h REQUIRED)
find_library(KWIRE_PCAP_LIBRARY pcap REQUIRED)
if(NOT TARGET kwire::codecs OR NOT TARGET kwire::json)
  message(FATAL_ERROR
    "The command needs zlib, snappy, lz4, zstd and nlohmann-json: run tools/install-deps")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kwire_cli ${sources})
set_target_properties(kwire_cli PROPERTIES OUTPUT_NAME kwire)
target_include_directories(kwire_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(kwire_cli SYSTEM PRIVATE ${KWIRE_PCAP_INCLUDE_DIR})
target_link_libraries(kwire_cli PRIVATE
  kwire_program kwire::codecs kwire::json CLI11::CLI11 Iconv::Iconv Threads::Threads
  ${KWIRE_PCAP_LIBRARY})

install(TARGETS kwire_cli)

# The command prints these from its own definitions, so it has to run on the machine that builds it.
if(NOT CMAKE_CROSSCOMPILING)
  include(GNUInstallDirs)
  set(made ${CMAKE_CURRENT_BINARY_DIR})
  add_custom_command(TARGET kwire_cli POST_BUILD
    COMMAND kwire_cli man > ${made}/kwire.1
    COMMAND kwire_cli completion bash > ${made}/kwire.bash
    COMMAND kwire_cli completion zsh > ${made}/_kwire
    BYPRODUCTS ${made}/kwire.1 ${made}/kwire.bash ${made}/_kwire)
  install(FILES ${made}/kwire.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${made}/kwire.bash RENAME kwire
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${made}/_kwire DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
