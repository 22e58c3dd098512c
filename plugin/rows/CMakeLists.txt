epc_plugin_part(rows
    SOURCES date_text.cpp number_text.cpp row.cpp schema.cpp schema_columns.cpp
    LIBRARIES Poco::Foundation date::date)
# When %z finds a minus and no hours, the date library negates the least int64_t, and then drops the result.
set_source_files_properties(date_text.cpp PROPERTIES COMPILE_FLAGS -fwrapv)
