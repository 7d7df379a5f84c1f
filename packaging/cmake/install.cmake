include(CMakePackageConfigHelpers)

set(kwire_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/kwire)

install(DIRECTORY include/kwire DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/kwire)
install(TARGETS kwire EXPORT kwire-targets)
install(EXPORT kwire-targets NAMESPACE kwire:: DESTINATION ${kwire_package_dir})

write_basic_package_version_file(kwire-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES
  packaging/cmake/adapters.cmake
  packaging/cmake/kwire-config.cmake
  ${PROJECT_BINARY_DIR}/kwire-config-version.cmake
  DESTINATION ${kwire_package_dir})
