# The code that the documentation quotes, one file per page.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(sources)
  kwire_add_test(docs SOURCES ${sources} LIBRARIES kwire::codecs kwire::sasl)
endif()
