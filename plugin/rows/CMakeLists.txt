epc_plugin_part(rows
    SOURCES date_text.cpp number_text.cpp row.cpp schema.cpp schema_columns.cpp
    LIBRARIES Poco::Foundation date::date)
