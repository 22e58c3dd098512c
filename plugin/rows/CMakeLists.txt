epc_plugin_part(rows SOURCES row.cpp LIBRARIES Poco::Foundation)
