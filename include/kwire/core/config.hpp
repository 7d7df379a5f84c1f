// The library's version and namespace, and the few compiler attributes that it uses.
#pragma once

#define KWIRE_VERSION_MAJOR 1
#define KWIRE_VERSION_MINOR 1
#define KWIRE_VERSION_PATCH 0

#define KWIRE_DETAIL_TEXT(number) #number
#define KWIRE_DETAIL_DOTTED(major, minor, patch) \
  KWIRE_DETAIL_TEXT(major) "." KWIRE_DETAIL_TEXT(minor) "." KWIRE_DETAIL_TEXT(patch)
#define KWIRE_VERSION_TEXT \
  KWIRE_DETAIL_DOTTED(KWIRE_VERSION_MAJOR, KWIRE_VERSION_MINOR, KWIRE_VERSION_PATCH)

// Every header opens this. The inline part is renamed whenever a release changes a struct's layout,
// so that two releases can share a process.
#define KWIRE_NAMESPACE kwire::inline v1_1

// KWIRE_INLINE is for the small steps of a hot loop. Unoptimised builds leave it to the compiler,
// because forcing it there multiplies build time and stack use and gains nothing.
#if (defined(__GNUC__) || defined(__clang__)) && defined(__OPTIMIZE__)
#define KWIRE_INLINE [[gnu::always_inline]] inline
#else
#define KWIRE_INLINE inline
#endif

// KWIRE_FLATTEN inlines the calls in a function: under Clang only its own, and under GCC those at
// every depth. GCC ignores it on a function that is itself forced inline.
#if defined(__clang__) && defined(__OPTIMIZE__)
#define KWIRE_FLATTEN [[gnu::flatten, gnu::always_inline]]
#elif defined(__GNUC__) && defined(__OPTIMIZE__)
#define KWIRE_FLATTEN [[gnu::flatten]]
#else
#define KWIRE_FLATTEN
#endif

// KWIRE_COLD is for what runs only after a failure. GCC is not told that it is cold: version 12
// then takes whole loops that merely follow such a call for cold too, and compiles them for size.
#if defined(__clang__)
#define KWIRE_NOINLINE [[gnu::noinline]]
#define KWIRE_COLD [[gnu::noinline, gnu::cold]]
#elif defined(__GNUC__)
#define KWIRE_NOINLINE [[gnu::noinline]]
#define KWIRE_COLD [[gnu::noinline]]
#elif defined(_MSC_VER)
#define KWIRE_NOINLINE __declspec(noinline)
#define KWIRE_COLD __declspec(noinline)
#else
#define KWIRE_NOINLINE
#define KWIRE_COLD
#endif
