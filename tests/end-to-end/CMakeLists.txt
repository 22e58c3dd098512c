# Debian's own Python, since that is the one its packages are for.
find_program(EPC_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(EPC_PYTHON python3 REQUIRED)

file(GLOB test_files CONFIGURE_DEPENDS test_*.py)
foreach(test_file ${test_files})
    cmake_path(GET test_file STEM stem)
    string(REPLACE "test_" "end_to_end_" name ${stem})
    add_test(NAME ${name} COMMAND ${EPC_PYTHON} -B -m pytest -q -p no:cacheprovider ${test_file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT EPC_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 900
        SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
