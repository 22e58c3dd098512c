find_package(CURL REQUIRED)
add_executable(curl_peer curl_peer.cpp)
target_link_libraries(curl_peer PRIVATE CURL::libcurl simdjson::simdjson OpenSSL::Crypto)
