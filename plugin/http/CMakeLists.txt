pkg_check_modules(uriparser REQUIRED IMPORTED_TARGET liburiparser)
epc_plugin_part(http
    SOURCES client.cpp connection.cpp dialer.cpp inflater.cpp message.cpp response_parser.cpp tls.cpp url.cpp
    LIBRARIES epc_io Poco::Net Poco::NetSSL OpenSSL::SSL PkgConfig::uriparser ZLIB::ZLIB)
