# A folder of the simulator, as a library that the unit tests can link too. None may use anything from plugin/.
function(epc_simulator_part name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_library(epc_sim_${name} STATIC ${arg_SOURCES})
    target_include_directories(epc_sim_${name} PUBLIC ${PROJECT_SOURCE_DIR}/host-sim)
    target_link_libraries(epc_sim_${name} PUBLIC epc_support ${arg_LIBRARIES})
endfunction()

add_subdirectory(input)
add_subdirectory(platform)
add_subdirectory(agent)
add_subdirectory(job)
add_subdirectory(cli)
