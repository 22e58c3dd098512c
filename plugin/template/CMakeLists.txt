epc_plugin_part(template SOURCES placeholder.cpp scope.cpp LIBRARIES epc_rows)
