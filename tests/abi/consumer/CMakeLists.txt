# Someone else's project. It uses an installed connector or, with -DGIT_URL and -DGIT_TAG, builds its own.
cmake_minimum_required(VERSION 3.25)
project(consumer C)

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(endpoint_connector GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
    FetchContent_MakeAvailable(endpoint_connector)
else()
    find_package(endpoint_connector 0.1 REQUIRED)
endif()

add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE endpoint_connector::plugin)

add_library(header_only OBJECT consumer.c)
target_link_libraries(header_only PRIVATE endpoint_connector::abi)
