# Programs and plugins for test_frozen_abi.py, test_guest.py and test_loader.py in ../end-to-end.
function(epc_abi_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
    set_target_properties(${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin LINKER_LANGUAGE CXX)
endfunction()

epc_abi_program(client_1_0 SOURCES 1.0/client.c LIBRARIES endpoint_connector)

add_library(epc_one_run STATIC one_run.cpp)
target_link_libraries(epc_one_run PRIVATE epc_abi Boost::headers ${CMAKE_DL_LIBS})
add_dependencies(epc_one_run endpoint_connector)
epc_abi_program(watchful_host SOURCES watchful_host.cpp LIBRARIES epc_one_run Threads::Threads)
epc_abi_program(poco_host SOURCES poco_host.cpp LIBRARIES epc_one_run Poco::NetSSL)

foreach(fault other_major no_version no_feed missing_symbol no_description bad_json other_name)
    add_library(broken_${fault} MODULE broken_plugin.c)
    target_compile_definitions(broken_${fault} PRIVATE FAULT_${fault})
    set_target_properties(broken_${fault} PROPERTIES
        PREFIX "" OUTPUT_NAME ${fault} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin/broken)
endforeach()
