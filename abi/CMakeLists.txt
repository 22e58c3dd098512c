add_library(epc_abi INTERFACE)
add_library(endpoint_connector::abi ALIAS epc_abi)
target_include_directories(epc_abi INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_target_properties(epc_abi PROPERTIES EXPORT_NAME abi)

pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
add_library(epc_support STATIC
    support/charset.cpp
    support/digest.cpp
    support/error_count.cpp
    support/file.cpp
    support/instant.cpp
    support/json.cpp
    support/json_slicer.cpp
    support/json_writer.cpp
    support/settings.cpp
    support/spool.cpp
    support/spool_file.cpp
    support/text.cpp)
target_include_directories(epc_support PUBLIC .)
target_link_libraries(epc_support PUBLIC OpenSSL::Crypto PRIVATE simdjson::simdjson date::date PkgConfig::lz4)
