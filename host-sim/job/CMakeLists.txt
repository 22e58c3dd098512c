epc_simulator_part(job
    SOURCES configuration.cpp cut_back.cpp feeder.cpp following.cpp job.cpp local_platform.cpp per_row_runs.cpp
            result_file.cpp results.cpp resumption.cpp retained_rows.cpp row_source.cpp single_run.cpp state.cpp
            summary.cpp
    LIBRARIES epc_sim_agent epc_sim_platform)
