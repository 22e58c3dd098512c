epc_test(unit_rows SOURCES schema_test.cpp LIBRARIES epc_rows)
