set(plugin_folder ${PROJECT_BINARY_DIR}/plugins)
# nodelete: a name look-up's thread may outlive its handle, and must not lose its code.
set(link_options LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,-z,nodelete,-z,now)
# A sanitizer may leave its runtime for the program to bring.
if(NOT "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS}" MATCHES -fsanitize)
    list(APPEND link_options LINKER:-z,defs)
endif()

# All the work. Its name doesn't end in .so, so that no agent's scan takes it for a plugin.
add_library(epc_core MODULE description.cpp exports.cpp handle.cpp)
target_link_libraries(epc_core PRIVATE epc_flow)
target_compile_definitions(epc_core PRIVATE EPC_VERSION="${PROJECT_VERSION}")
target_link_options(epc_core PRIVATE ${link_options})
set_target_properties(epc_core PROPERTIES
    OUTPUT_NAME endpoint_connector_core SUFFIX .so.${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${plugin_folder}/endpoint-connector)

# What a host loads.
add_library(endpoint_connector SHARED front.c)
add_library(endpoint_connector::plugin ALIAS endpoint_connector)
add_dependencies(endpoint_connector epc_core)
target_link_libraries(endpoint_connector PUBLIC epc_abi PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(endpoint_connector PRIVATE EPC_CORE="endpoint-connector/$<TARGET_FILE_NAME:epc_core>")
target_compile_options(endpoint_connector PRIVATE -gdwarf-4)  # abidiff reads the types from it
target_link_options(endpoint_connector PRIVATE ${link_options})
set_target_properties(endpoint_connector PROPERTIES EXPORT_NAME plugin LIBRARY_OUTPUT_DIRECTORY ${plugin_folder})

foreach(name PocoFoundation pugixml re2 simdjson)
    find_library(EPC_LIBRARY_${name} ${name} REQUIRED)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${EPC_LIBRARY_${name}} OUTPUT_VARIABLE headers)
    if(NOT headers MATCHES "SONAME +([^\n]+)")
        message(FATAL_ERROR "${EPC_LIBRARY_${name}} must be a shared library")
    endif()
    target_compile_definitions(endpoint_connector PRIVATE EPC_SONAME_${name}="${CMAKE_MATCH_1}")
endforeach()
