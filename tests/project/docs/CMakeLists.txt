# The code that the documentation quotes, one file per page.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
if(sources)
  kwire_add_test(docs SOURCES ${sources} LIBRARIES kwire::codecs kwire::sasl)
endif()

if(TARGET kwire-test-cluster)
  add_test(NAME docs_tutorial COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test.py)
  set(programs
    KWIRE_HELLO=$<TARGET_FILE:kwire-hello> KWIRE_TEST_CLUSTER=$<TARGET_FILE:kwire-test-cluster>)
  set_tests_properties(docs_tutorial PROPERTIES ENVIRONMENT "${programs}")
endif()
