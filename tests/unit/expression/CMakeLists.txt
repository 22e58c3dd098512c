epc_test(unit_expression SOURCES expression_test.cpp json_path_test.cpp LIBRARIES epc_expression)

add_test(NAME jsonpath_compliance COMMAND unit_expression [compliance])
set_tests_properties(jsonpath_compliance PROPERTIES SKIP_REGULAR_EXPRESSION "EPC_TEST_DATA isn't set")
