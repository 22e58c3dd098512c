epc_plugin_part(io SOURCES loop.cpp name_lookup.cpp poller.cpp waiting.cpp LIBRARIES Boost::headers Threads::Threads Poco::Net)
# Boost 1.74 doesn't see that clang has coroutines too.
target_compile_definitions(epc_io PUBLIC BOOST_ASIO_HAS_CO_AWAIT=1 BOOST_ASIO_HAS_STD_COROUTINE=1)
# g++ 12 takes Asio's recycling allocator for coroutine frames for a mismatch.
target_compile_options(epc_io PUBLIC -Wno-mismatched-new-delete)
