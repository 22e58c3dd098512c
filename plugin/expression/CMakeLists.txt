find_package(pugixml REQUIRED)

epc_plugin_part(expression
    SOURCES
        arithmetic.cpp cast.cpp context.cpp expression.cpp functions.cpp json_compare.cpp json_path.cpp
        json_path_parser.cpp numeral.cpp operators.cpp parser.cpp regex.cpp splice.cpp xpath.cpp xpath_cost.cpp
        xpath_parser.cpp
    LIBRARIES epc_template)
target_link_libraries(epc_expression PRIVATE Boost::headers PkgConfig::RE2 Poco::Foundation pugixml::pugixml)
