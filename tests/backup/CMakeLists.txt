if(NOT KWIRE_BUILD_EXAMPLES OR NOT UNIX)
  return()
endif()

function(add_backup_test name label class)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/backup_test.py ${class})
  set_tests_properties(${name} PROPERTIES LABELS "${label}" ENVIRONMENT
    "KWIRE_BACKUP=$<TARGET_FILE:kwire-backup>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/clients")
endfunction()

add_backup_test(backup "" WithoutBroker)
add_backup_test(backup_broker live WithBroker)
add_backup_test(backup_legacy_broker full WithLegacyBroker)
add_backup_test(backup_truncation full WithLostTail)
add_backup_test(backup_cluster full WithCluster)
