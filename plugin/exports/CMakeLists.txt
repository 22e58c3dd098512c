add_library(endpoint_connector SHARED description.cpp exports.cpp handle.cpp)
target_link_libraries(endpoint_connector PRIVATE epc_flow)
target_compile_definitions(endpoint_connector PRIVATE EPC_VERSION="${PROJECT_VERSION}")
# nodelete: a name look-up's thread may outlive its handle, and must not lose its code.
target_link_options(endpoint_connector PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--as-needed,-z,nodelete,-z,now,-z,defs)
set_target_properties(endpoint_connector PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
