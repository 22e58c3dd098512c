epc_simulator_part(agent
    SOURCES agent_file.cpp environment.cpp plugin_loader.cpp responder.cpp script.cpp
    LIBRARIES epc_abi epc_sim_input Boost::headers Poco::Foundation Threads::Threads ${CMAKE_DL_LIBS})
