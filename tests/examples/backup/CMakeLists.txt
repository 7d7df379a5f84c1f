if(NOT KWIRE_BUILD_EXAMPLES OR NOT UNIX)
  return()
endif()

function(add_backup_test name label class)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/backup_test.py ${class})
  set_tests_properties(${name} PROPERTIES LABELS "${label}" ENVIRONMENT
    "KWIRE_BACKUP=$<TARGET_FILE:kwire-backup>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support/clients")
endfunction()

add_backup_test(backup "" WithoutBroker)
add_backup_test(backup_broker live WithBroker)
add_backup_test(backup_legacy_broker full WithLegacyBroker)
add_backup_test(backup_truncation full WithLostTail)
add_backup_test(backup_cluster full WithCluster)
add_backup_test(backup_unclean_election full WithUncleanElection)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")  # Where kwire-broker is built.
  set(unittest python3 -B -m unittest)
  add_test(NAME backup_kwire_broker COMMAND ${unittest} kwire_broker_test.FromKwireBroker
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_test(NAME backup_many_partitions COMMAND ${unittest} kwire_broker_test.ManyPartitions
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(backup_many_partitions PROPERTIES LABELS full)
  set(programs KWIRE_BACKUP=$<TARGET_FILE:kwire-backup> KWIRE_BROKER=$<TARGET_FILE:kwire-broker>)
  set_tests_properties(backup_kwire_broker backup_many_partitions PROPERTIES ENVIRONMENT
    "${programs};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support/clients:${PROJECT_SOURCE_DIR}/tests/examples/broker")
endif()
