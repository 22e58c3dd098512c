epc_test(unit_support SOURCES json_slicer_test.cpp json_test.cpp plumbing_test.cpp LIBRARIES epc_support)
