# What is installed where, and the two packages. README.md shows the layout.
set(plugins lib/endpoint-connector/plugins)
set(core_folder ${plugins}/endpoint-connector)
set(simulator_libraries lib/endpoint-connector/simulator)
set(shared share/endpoint-connector)

# The .tar.gz brings libraries to these places. That takes an RPATH: a RUNPATH misses what they need in turn.
set_target_properties(epc_core PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(host-sim PROPERTIES INSTALL_RPATH $ORIGIN/../${simulator_libraries})
# Until it installs, CMake would hold the path's place with empty entries, which load from the working directory.
set_target_properties(epc_core host-sim PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
set_property(TARGET epc_core host-sim APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)

install(TARGETS epc_abi endpoint_connector EXPORT endpoint_connector LIBRARY DESTINATION ${plugins}
    INCLUDES DESTINATION include)
install(TARGETS epc_core LIBRARY DESTINATION ${core_folder})
install(TARGETS host-sim RUNTIME DESTINATION bin)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/abi/include/ DESTINATION include)
# This library is compiled in, and its licence asks for its notice.
install(FILES /usr/share/doc/libhowardhinnant-date-dev/copyright DESTINATION ${core_folder}/licenses
    RENAME libhowardhinnant-date.txt OPTIONAL)

# These keep their places in the source tree, so that the manual's links work.
foreach(folder abi/examples abi/include host-sim/docs host-sim/examples plugin/docs schemas)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/ DESTINATION ${shared}/${folder} USE_SOURCE_PERMISSIONS
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${shared})
install(FILES ${PROJECT_SOURCE_DIR}/abi/README.md DESTINATION ${shared}/abi)
install(FILES README.md CHANGELOG.md DESTINATION ${shared}/packaging)

file(READ ${PROJECT_SOURCE_DIR}/abi/include/endpoint_connector.h header)
string(REGEX REPLACE ".*EPC_ABI_MAJOR ([0-9]+).*EPC_ABI_MINOR ([0-9]+).*" "\\1.\\2" abi_version "${header}")
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
configure_file(manifest.json.in endpoint-connector.manifest.json @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/endpoint-connector.manifest.json DESTINATION ${plugins})

configure_file(endpoint_connector.pc.in endpoint_connector.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/endpoint_connector.pc DESTINATION lib/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(endpoint_connector-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT endpoint_connector NAMESPACE endpoint_connector:: FILE endpoint_connector-targets.cmake
    DESTINATION lib/cmake/endpoint_connector)
install(FILES endpoint_connector-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/endpoint_connector-config-version.cmake
    DESTINATION lib/cmake/endpoint_connector)

# Whoever builds a .deb is its maintainer.
if(NOT CPACK_PACKAGE_CONTACT)
    foreach(part name email)
        execute_process(COMMAND git config user.${part} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
            OUTPUT_VARIABLE git_${part} OUTPUT_STRIP_TRAILING_WHITESPACE)
    endforeach()
    set(CPACK_PACKAGE_CONTACT "Unknown")
    if(git_name AND git_email)
        set(CPACK_PACKAGE_CONTACT "${git_name} <${git_email}>")
    endif()
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME endpoint-connector)
set(CPACK_PACKAGE_FILE_NAME endpoint-connector-${PROJECT_VERSION}-${platform})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake)
set(CPACK_EPC_CORE_FOLDER ${core_folder})
set(CPACK_EPC_SIMULATOR_LIBRARIES ${simulator_libraries})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "It holds the plugin, its C header and schemas, and the simulator host-sim.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
