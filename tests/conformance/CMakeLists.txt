# These tests see only the C ABI. EPC_PLUGIN in the environment points them at another build of the library.
find_package(rapidcheck REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
epc_test(conformance SOURCES ${sources}
    LIBRARIES epc_abi epc_support Boost::headers rapidcheck Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_compile_definitions(conformance PRIVATE
    EPC_BUILT_PLUGIN="$<TARGET_FILE:endpoint_connector>" EPC_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures")
add_dependencies(conformance endpoint_connector)
