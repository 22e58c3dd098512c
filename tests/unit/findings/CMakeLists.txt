# What the fuzz targets have found.
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
epc_test(unit_findings SOURCES ${sources} LIBRARIES epc_flow)
