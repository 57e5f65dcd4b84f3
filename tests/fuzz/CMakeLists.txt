# The test fuzzes for a fixed number of runs, from a fixed seed. The fuzzer takes a minute to
# compile, so only `./darter test --full` builds and runs it. For a long campaign after that:
#
#     cd build/tests/fuzz && mkdir -p found && ../reader-fuzzer -max_total_time=600 found seeds

set(tools "${PROJECT_SOURCE_DIR}/host-tools")
get_target_property(sources darter_trace SOURCES)
list(APPEND sources elf_file.cpp function.cpp)
list(REMOVE_ITEM sources core.cpp guest_memory.cpp kernel_store.cpp)
list(TRANSFORM sources PREPEND "${tools}/trace/")
foreach(name cells csv_printer json_printer text_printer)
  list(APPEND sources "${tools}/ktrdump/${name}.cpp")
endforeach()

add_executable(fuzz-seeds EXCLUDE_FROM_ALL make_seeds.cpp)
target_link_libraries(fuzz-seeds PRIVATE test_support)

set(kernels "")
foreach(arch IN LISTS DARTER_ARCHES)
  set(sample "${PROJECT_SOURCE_DIR}/tests/samples/wire1-${arch}")
  add_custom_command(
    OUTPUT ${arch}.elf
    COMMAND gzip -dc "${sample}.elf.gz" > ${arch}.elf
    COMMAND "${CMAKE_COMMAND}" -E make_directory seeds
    COMMAND fuzz-seeds ${arch}.elf "${sample}.ktr" seeds/${arch}-
    DEPENDS fuzz-seeds "${sample}.elf.gz" "${sample}.ktr"
    VERBATIM)
  list(APPEND kernels ${arch}.elf)
endforeach()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(reader-fuzzer EXCLUDE_FROM_ALL reader_fuzzer.cpp ${sources} ${kernels})
# One unit compiles in a third of the time, and keeps these copies out of the linter's list.
set_target_properties(reader-fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(reader_fuzzer.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(reader-fuzzer PRIVATE "FUZZ_FOLDER=\"${CMAKE_CURRENT_BINARY_DIR}\"")
# A field is a digit or two, which chance finds sooner than tracing every comparison would.
target_compile_options(reader-fuzzer PRIVATE -O1 -gline-tables-only ${sanitizers}
                                             -fno-sanitize-coverage=trace-cmp)
target_link_options(reader-fuzzer PRIVATE ${sanitizers})
target_link_libraries(reader-fuzzer PRIVATE fmt ${ELF_LIBRARY} ${DW_LIBRARY} ${MD_LIBRARY} z)

add_test(NAME fuzz_reader CONFIGURATIONS full
         COMMAND ${sanitizer_launcher} "${CMAKE_CURRENT_SOURCE_DIR}/briefly" $<TARGET_FILE:reader-fuzzer>)
set_tests_properties(fuzz_reader PROPERTIES LABELS host)
