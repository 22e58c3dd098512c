epc_test(unit_flow SOURCES retry_policy_test.cpp LIBRARIES epc_flow)
