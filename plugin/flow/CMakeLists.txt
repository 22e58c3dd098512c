epc_plugin_part(flow
    SOURCES
        call/answer.cpp call/authenticator.cpp call/caller.cpp call/retry_policy.cpp call/secret_mask.cpp
        call/throttle.cpp
        events/outbox.cpp events/output.cpp events/questions.cpp
        load/intake.cpp load/ledger.cpp load/load.cpp load/planner.cpp load/settlement.cpp load/tally.cpp
        new_data/checkpoint.cpp new_data/page.cpp new_data/reader.cpp new_data/timestamp.cpp new_data/window.cpp
        checkpoint_envelope.cpp context.cpp errand.cpp output_row.cpp paging.cpp polling.cpp records.cpp run.cpp
        workflow.cpp
    LIBRARIES epc_abi epc_step PkgConfig::RE2)
