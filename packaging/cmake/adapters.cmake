# Targets for the opt-in headers that need an outside library. The source tree and the installed
# package both include this file, so libraries are looked for where kwire is used, not where it
# was installed. A target whose library is missing is left out; kwire::kwire needs none of them.

# Adds to the caller's `libraries` the first of TARGETS that the project already has. Or else it
# finds the library by HEADER and LIBRARIES, and adds to `folders` too. One that is all headers has
# no LIBRARIES. If it finds nothing, it says so in the caller's `absence`.
function(kwire_find_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER" "LIBRARIES;TARGETS")
  foreach(target IN LISTS arg_TARGETS)
    if(TARGET ${target})
      set(libraries ${libraries} ${target} PARENT_SCOPE)
      return()
    endif()
  endforeach()

  string(TOUPPER KWIRE_${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${arg_HEADER} NO_CACHE)
  if(arg_LIBRARIES)
    find_library(${prefix}_LIBRARY NAMES ${arg_LIBRARIES} NO_CACHE)
  endif()
  if(NOT ${prefix}_INCLUDE_DIR OR (arg_LIBRARIES AND NOT ${prefix}_LIBRARY))
    set(absence "${arg_HEADER} or its library was not found" PARENT_SCOPE)
    return()
  endif()
  set(libraries ${libraries} ${${prefix}_LIBRARY} PARENT_SCOPE)
  set(folders ${folders} ${${prefix}_INCLUDE_DIR} PARENT_SCOPE)
endfunction()

# What kwire::asio links besides Asio. CMake's own modules for these would fill the user's cache.
macro(kwire_find_asio_needs)
  kwire_find_library(ssl HEADER openssl/ssl.h LIBRARIES ssl libssl TARGETS OpenSSL::SSL)
  if(NOT TARGET kwire::sasl)
    set(absence "it needs kwire::sasl, and so OpenSSL")
  endif()
  list(APPEND libraries kwire::sasl)
  if(TARGET Threads::Threads)
    list(APPEND libraries Threads::Threads)
  elseif(NOT WIN32)
    list(APPEND libraries -pthread)
  endif()
  if(WIN32)
    list(APPEND libraries ws2_32 mswsock)
  endif()
endmacro()

# Defines kwire::NAME. The other arguments are those of kwire_find_library.
function(kwire_add_adapter name)
  set(kwire_components ${kwire_components} ${name} PARENT_SCOPE)
  # The vcpkg port narrows the adapters to its chosen features.
  if(TARGET kwire::${name} OR (DEFINED kwire_features AND NOT name IN_LIST kwire_features))
    return()
  endif()

  set(libraries "")
  set(folders "")
  set(absence "")
  kwire_find_library(${name} ${ARGN})
  if(name MATCHES "^asio$")
    kwire_find_asio_needs()
  endif()
  if(absence)
    message(VERBOSE "kwire::${name} is left out: ${absence}")
    set(kwire_${name}_absence "${absence}" PARENT_SCOPE)
    return()
  endif()

  add_library(kwire::${name} INTERFACE IMPORTED ${kwire_adapter_scope})
  target_include_directories(kwire::${name} INTERFACE ${folders})
  target_link_libraries(kwire::${name} INTERFACE kwire::kwire ${libraries})
  if(name MATCHES "^asio$")
    # Debian 12's Asio does not see that Clang has coroutines. A later one sets the same values.
    target_compile_definitions(kwire::asio INTERFACE
      "$<$<CXX_COMPILER_ID:Clang,AppleClang>:ASIO_HAS_CO_AWAIT=1;ASIO_HAS_STD_COROUTINE=1>")
  endif()
endfunction()

set(kwire_components codecs)

# The adapters are seen wherever kwire::kwire is: everywhere, if kwire is a subdirectory.
get_target_property(kwire_is_imported kwire::kwire IMPORTED)
if(kwire_is_imported)
  set(kwire_adapter_scope "")
else()
  set(kwire_adapter_scope GLOBAL)
endif()

kwire_add_adapter(gzip HEADER zlib.h LIBRARIES z zlib TARGETS ZLIB::ZLIB)
kwire_add_adapter(libdeflate HEADER libdeflate.h LIBRARIES deflate deflatestatic
  TARGETS libdeflate::libdeflate libdeflate::libdeflate_shared libdeflate::libdeflate_static)
kwire_add_adapter(snappy HEADER snappy-c.h LIBRARIES snappy TARGETS Snappy::snappy)
kwire_add_adapter(lz4 HEADER lz4hc.h LIBRARIES lz4 TARGETS lz4::lz4 LZ4::lz4)
kwire_add_adapter(zstd HEADER zstd.h LIBRARIES zstd zstd_static
  TARGETS zstd::libzstd zstd::libzstd_shared zstd::libzstd_static)
kwire_add_adapter(json HEADER nlohmann/json.hpp TARGETS nlohmann_json::nlohmann_json)
kwire_add_adapter(sasl HEADER openssl/evp.h LIBRARIES crypto libcrypto TARGETS OpenSSL::Crypto)
kwire_add_adapter(asio HEADER asio.hpp TARGETS asio::asio)

if(TARGET kwire::gzip AND TARGET kwire::snappy AND TARGET kwire::lz4 AND TARGET kwire::zstd
   AND NOT TARGET kwire::codecs)
  add_library(kwire::codecs INTERFACE IMPORTED ${kwire_adapter_scope})
  target_link_libraries(kwire::codecs INTERFACE kwire::gzip kwire::snappy kwire::lz4 kwire::zstd)
endif()

unset(kwire_features)
unset(kwire_is_imported)
unset(kwire_adapter_scope)
