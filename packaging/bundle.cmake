# CPack runs this once the files are staged. For the .tar.gz, it adds the libraries that the manifest doesn't leave to
# the system, and their licences. The .deb depends on Debian's packages instead.
if(NOT CPACK_GENERATOR STREQUAL TGZ)
    return()
endif()

set(root ${CPACK_TEMPORARY_DIRECTORY})
file(READ ${root}/${CPACK_EPC_CORE_FOLDER}/../endpoint-connector.manifest.json manifest)
string(JSON system_libraries GET "${manifest}" SystemLibraries)
string(REGEX MATCHALL "lib[^\"]+" system_libraries "${system_libraries}")
list(TRANSFORM system_libraries REPLACE "([.+])" "\\\\\\1")

function(run result)
    execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
    set(${result} "${output}" PARENT_SCOPE)
endfunction()

function(copy_licence library folder)
    # Debian may know the file under /lib or /usr/lib.
    string(REGEX REPLACE "^/usr" "" place ${library})
    run(owner dpkg-query --search *${place})
    string(REGEX MATCH "^[^:]+" package "${owner}")
    file(MAKE_DIRECTORY ${folder})
    file(COPY_FILE /usr/share/doc/${package}/copyright ${folder}/${package}.txt)
    run(source dpkg-query --show "--showformat=\${source:Package} \${source:Version}" ${package})
    file(APPEND ${folder}/SOURCES.txt "${package}: unchanged, from Debian's source package ${source}\n")

    # A copyright file only points to the text of a common licence.
    file(READ ${folder}/${package}.txt copyright)
    string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" texts "${copyright}")
    foreach(text ${texts})
        cmake_path(GET text FILENAME name)
        file(COPY_FILE ${text} ${folder}/${name})
    endforeach()
endfunction()

function(bundle binary folder)
    file(GET_RUNTIME_DEPENDENCIES MODULES ${binary} RESOLVED_DEPENDENCIES_VAR libraries
        PRE_EXCLUDE_REGEXES ^ld-linux ${system_libraries})
    file(MAKE_DIRECTORY ${folder})
    foreach(library ${libraries})
        cmake_path(GET library FILENAME soname)
        file(REAL_PATH ${library} file)
        file(COPY_FILE ${file} ${folder}/${soname})
        copy_licence(${file} ${folder}/licenses)
    endforeach()
endfunction()

# Each gets its own copies, so that the simulator still works when the plugin has moved to an agent.
file(GLOB core ${root}/${CPACK_EPC_CORE_FOLDER}/*_core.so.*)
bundle(${core} ${root}/${CPACK_EPC_CORE_FOLDER})
bundle(${root}/bin/host-sim ${root}/${CPACK_EPC_SIMULATOR_LIBRARIES})
