epc_plugin_part(step
    SOURCES call_plan.cpp configuration.cpp endpoint_settings.cpp parameters.cpp plan.cpp placeholder_check.cpp
            request_template.cpp step_settings.cpp workflow_plan.cpp
    LIBRARIES epc_expression epc_template)
