epc_test(unit_input SOURCES relaxed_json_test.cpp row_reader_test.cpp LIBRARIES epc_sim_input Threads::Threads)

add_test(NAME csv_spectrum COMMAND unit_input [csv-spectrum])
set_tests_properties(csv_spectrum PROPERTIES SKIP_REGULAR_EXPRESSION "EPC_TEST_DATA isn't set")
