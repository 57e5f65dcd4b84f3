# build/bin/darter. system/ wraps Linux and QEMU's control socket, machine/ prepares and boots an
# image, build/ makes a kernel with other files in it, search/ runs its schedules, and commands/
# holds one file or folder for each subcommand. The graders and what runs them are under the
# top-level labs/.

find_package(nlohmann_json REQUIRED)
find_package(LibArchive REQUIRED)
find_package(Threads REQUIRED)

# This code waits for QEMU, so optimising it would only slow the build.
add_compile_options(-O0)

# ktrdump's full-screen view needs these two as well.
set(terminal_sources system/descriptor.cpp system/raw_terminal.cpp)
add_library(darter_terminal STATIC ${terminal_sources})

file(GLOB system_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" system/*.cpp)
list(REMOVE_ITEM system_sources ${terminal_sources})
add_library(darter_system STATIC ${system_sources})
target_link_libraries(darter_system PRIVATE nlohmann_json::nlohmann_json LibArchive::LibArchive
                                    PUBLIC darter_terminal darter_trace Threads::Threads)

file(GLOB machine_sources CONFIGURE_DEPENDS machine/*.cpp build/*.cpp)
add_library(darter_machine STATIC ${machine_sources})
target_link_libraries(darter_machine PUBLIC darter_system darter_explore)

file(GLOB search_sources CONFIGURE_DEPENDS search/*.cpp)
add_library(darter_search STATIC ${search_sources})
target_link_libraries(darter_search PUBLIC darter_machine)

# Objects and not a library, since nothing refers to a grader. The files are small, and their
# headers are most of the time that each takes.
file(GLOB runner_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/labs/runner/*.cpp")
file(GLOB lab_sources CONFIGURE_DEPENDS commands/lab/*.cpp)
file(GLOB grader_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/labs/*/grader.cpp")
add_library(darter_labs OBJECT ${runner_sources} ${lab_sources} ${grader_sources})
# CMake defines THIS_LAB anew for each file, so a copy of a grader has a namespace of its own.
set_target_properties(darter_labs PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                             UNITY_BUILD_UNIQUE_ID THIS_LAB)
set_source_files_properties(${runner_sources} PROPERTIES UNITY_GROUP runner)
set_source_files_properties(${lab_sources} PROPERTIES UNITY_GROUP labs)
set_source_files_properties(${grader_sources} PROPERTIES UNITY_GROUP graders)
target_link_libraries(darter_labs PUBLIC darter_search darter_mutation)
include("${PROJECT_SOURCE_DIR}/compat/graders.cmake")

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS commands/*.cpp)
list(REMOVE_ITEM command_sources ${lab_sources})
add_executable(darter main.cpp ${command_sources})
target_compile_definitions(darter PRIVATE "DARTER_VERSION=\"${PROJECT_VERSION}\""
                                          "DARTER_GRUB_DIR=\"${DARTER_GRUB_DIR}\"")
target_link_libraries(darter PRIVATE darter_labs darter_machine darter_ktrdump darter_options)

configure_file(darter_gdb.py "${PROJECT_BINARY_DIR}/darter_gdb.py" COPYONLY)

install(TARGETS darter)
install(FILES darter_gdb.py DESTINATION share/darter)
install(FILES darter.1 DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME darter)
