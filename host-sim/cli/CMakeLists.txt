add_executable(host-sim
    checkpoint_command.cpp command_line.cpp console.cpp interrupts.cpp main.cpp run_command.cpp serve_command.cpp)
target_link_libraries(host-sim PRIVATE epc_sim_job Poco::Util)
target_link_options(host-sim PRIVATE LINKER:--as-needed)
target_compile_definitions(host-sim PRIVATE EPC_VERSION="${PROJECT_VERSION}")
add_dependencies(host-sim endpoint_connector)
