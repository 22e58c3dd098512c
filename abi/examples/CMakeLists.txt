pkg_check_modules(cJSON REQUIRED IMPORTED_TARGET libcjson)

add_executable(c_host host.c)
target_link_libraries(c_host PRIVATE endpoint_connector::abi PkgConfig::cJSON ${CMAKE_DL_LIBS})
add_dependencies(c_host endpoint_connector)
# So that a sanitizer named in CMAKE_CXX_FLAGS gets its runtime.
set_target_properties(c_host PROPERTIES LINKER_LANGUAGE CXX)
