# An overlay port. It packages the checkout that it is in.
get_filename_component(SOURCE_PATH "${CURRENT_PORT_DIR}/../../.." ABSOLUTE)
set(VCPKG_BUILD_TYPE release)

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}")
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/kwire)
vcpkg_fixup_pkgconfig()

# The package offers the chosen features and no others, whatever else the machine has, and takes
# their libraries from vcpkg's own packages, which know a debug build from a release.
set(package_of_gzip ZLIB)
set(package_of_libdeflate libdeflate CONFIG)
set(package_of_snappy Snappy CONFIG)
set(package_of_lz4 lz4 CONFIG)
set(package_of_zstd zstd CONFIG)
set(package_of_json nlohmann_json CONFIG)
set(package_of_sasl OpenSSL)
set(package_of_asio asio CONFIG)

list(REMOVE_ITEM FEATURES core)
set(script "set(kwire_features \"${FEATURES}\")\n")
foreach(feature IN LISTS FEATURES)
  list(JOIN package_of_${feature} " " package)
  string(APPEND script "find_package(${package} QUIET)\n")
endforeach()
file(WRITE "${CURRENT_PACKAGES_DIR}/share/${PORT}/vcpkg-features.cmake" "${script}")

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CURRENT_PORT_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
