find_library(NCURSES_LIBRARY ncursesw REQUIRED)
find_library(TERMINFO_LIBRARY tinfo REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "*.cpp")
list(REMOVE_ITEM sources main.cpp)
add_library(darter_ktrdump STATIC ${sources})
target_link_libraries(darter_ktrdump PUBLIC darter_analysis darter_options darter_timeline darter_trace
                      darter_terminal Threads::Threads PRIVATE ${NCURSES_LIBRARY} ${TERMINFO_LIBRARY})
# The headers of ncurses make macros of everyday words.
set_source_files_properties(watch/screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(ktrdump main.cpp)
target_link_libraries(ktrdump PRIVATE darter_ktrdump)
install(TARGETS ktrdump)
install(FILES ktrdump.1 DESTINATION share/man/man1)
install(FILES ktrdump.bash DESTINATION share/bash-completion/completions RENAME ktrdump)
