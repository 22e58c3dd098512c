epc_plugin_part(template SOURCES placeholder.cpp scope.cpp LIBRARIES epc_rows)

find_package(EXPAT REQUIRED)
target_sources(epc_template PRIVATE xml_check.cpp)
target_link_libraries(epc_template PRIVATE EXPAT::EXPAT)
