epc_test(unit_platform SOURCES faults_test.cpp harness.cpp storing_test.cpp tasks_test.cpp LIBRARIES epc_sim_platform)
target_compile_definitions(unit_platform PRIVATE FIXTURE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
