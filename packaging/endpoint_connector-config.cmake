include(${CMAKE_CURRENT_LIST_DIR}/endpoint_connector-targets.cmake)
