find_library(LIBCSV csv REQUIRED)

epc_simulator_part(input
    SOURCES
        batching_reader.cpp
        csv_layout.cpp
        csv_parser.cpp
        csv_rows.cpp
        csv_sample.cpp
        json_rows.cpp
        json_scanner.cpp
        relaxed_json.cpp
        row_reader.cpp
        text_source.cpp
    LIBRARIES ${LIBCSV})
