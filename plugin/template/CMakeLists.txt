epc_plugin_part(template SOURCES body.cpp placeholder.cpp scope.cpp template.cpp value_writer.cpp LIBRARIES epc_http epc_rows)

find_package(EXPAT REQUIRED)
target_sources(epc_template PRIVATE xml_check.cpp)
target_link_libraries(epc_template PRIVATE EXPAT::EXPAT)
