epc_test(unit_io SOURCES loop_test.cpp LIBRARIES epc_io)
