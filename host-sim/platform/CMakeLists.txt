find_package(SQLite3 REQUIRED)

epc_simulator_part(platform
    SOURCES
        access.cpp
        bound_endpoint.cpp
        changes.cpp
        connection.cpp
        database.cpp
        faults.cpp
        http.cpp
        operations.cpp
        platform.cpp
        record_store.cpp
        server.cpp
        sqlite.cpp
        storing_endpoint.cpp
        task_output.cpp
        task_runner.cpp
        task_services.cpp
        task_store.cpp
        xml.cpp
    LIBRARIES OpenSSL::Crypto Poco::Net Poco::XML SQLite::SQLite3 Threads::Threads)
