pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)

epc_plugin_part(expression
    SOURCES json_compare.cpp json_path.cpp json_path_parser.cpp numeral.cpp regex.cpp
    LIBRARIES epc_template)
target_link_libraries(epc_expression PRIVATE PkgConfig::RE2)
