find_package(SQLite3 REQUIRED)

epc_simulator_part(platform
    SOURCES
        access.cpp
        connection.cpp
        database.cpp
        faults.cpp
        http.cpp
        platform.cpp
        record_store.cpp
        server.cpp
        sqlite.cpp
        storing_endpoint.cpp
    LIBRARIES OpenSSL::Crypto Poco::Net Poco::XML SQLite::SQLite3 Threads::Threads)
