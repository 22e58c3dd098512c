option(EPC_FUZZ "Link the libFuzzer targets; run.sh sets this, with the compiler and flags that they need" OFF)

# In other builds a target is only listed in compile_commands.json, for clang-tidy.
function(epc_fuzz_target name)
    if(EPC_FUZZ)
        add_executable(fuzz_${name} ${name}.cpp)
        target_compile_options(fuzz_${name} PRIVATE -O1)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
endfunction()

if(EPC_FUZZ)
    # When date::from_stream finds no seconds, it converts an unset number and then drops it, which UBSan reports.
    set_source_files_properties(
        ${PROJECT_SOURCE_DIR}/abi/support/instant.cpp ${PROJECT_SOURCE_DIR}/plugin/rows/date_text.cpp
        TARGET_DIRECTORY epc_support epc_rows
        PROPERTIES COMPILE_OPTIONS
        "-ftrivial-auto-var-init=zero;-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang")
endif()

epc_fuzz_target(checkpoints epc_flow)
epc_fuzz_target(expressions epc_expression)
epc_fuzz_target(readers epc_sim_input simdjson::simdjson)
epc_fuzz_target(responses epc_http)
epc_fuzz_target(templates epc_template)
