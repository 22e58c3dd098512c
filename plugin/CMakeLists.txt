# A folder of the plugin, as a library that the unit tests can link too. LIBRARIES says what it may use.
function(epc_plugin_part name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_library(epc_${name} STATIC ${arg_SOURCES})
    target_include_directories(epc_${name} PUBLIC ${PROJECT_SOURCE_DIR}/plugin)
    target_link_libraries(epc_${name} PUBLIC epc_support ${arg_LIBRARIES})
endfunction()

pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

add_subdirectory(io)
add_subdirectory(http)
add_subdirectory(rows)
add_subdirectory(template)
add_subdirectory(expression)
add_subdirectory(step)
add_subdirectory(flow)
add_subdirectory(exports)
