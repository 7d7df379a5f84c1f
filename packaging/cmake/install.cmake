# The headers, the CMake package and the pkg-config file. The prefix may be moved afterwards.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(kwire_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/kwire)

install(DIRECTORY include/kwire DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kwire)
install(TARGETS kwire EXPORT kwire-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT kwire-targets NAMESPACE kwire:: DESTINATION ${kwire_package_dir})

write_basic_package_version_file(kwire-config-version.cmake
  VERSION ${kwire_version} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES
  packaging/cmake/adapters.cmake
  packaging/cmake/kwire-config.cmake
  ${PROJECT_BINARY_DIR}/kwire-config-version.cmake
  DESTINATION ${kwire_package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
  BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig OUTPUT_VARIABLE kwire_pc_to_headers)
configure_file(packaging/kwire.pc.in kwire.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kwire.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
