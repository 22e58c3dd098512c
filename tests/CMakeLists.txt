find_package(Catch2 2 REQUIRED)

# Optimising test code would double the build's time and test nothing more.
add_compile_options(-O0)

# A Catch2 program, registered with CTest.
function(epc_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain ${arg_LIBRARIES})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB unit_folders CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(list_file ${unit_folders})
    cmake_path(GET list_file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

add_subdirectory(conformance)
add_subdirectory(end-to-end)
add_subdirectory(abi)
add_subdirectory(fuzz)
