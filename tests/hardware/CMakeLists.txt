# The drivers, compiled for the host and linked against a model of a PC, for what no emulator shows.

set(drivers
    arch/x86/acpi_madt.cpp arch/x86/acpi_sleep_type.cpp arch/x86/acpi.cpp arch/x86/amd.cpp
    arch/x86/calibration.cpp arch/x86/io_apic.cpp arch/x86/iommu.cpp
    arch/x86/local_apic.cpp arch/x86/memory_map.cpp
    arch/x86/multiboot.cpp arch/x86/power.cpp arch/x86/smp.cpp
    kernel/drivers/display.cpp kernel/drivers/font.cpp kernel/drivers/keyboard.cpp
    kernel/drivers/ps2.cpp kernel/drivers/serial_queue.cpp kernel/drivers/terminal.cpp
    kernel/drivers/uart.cpp kernel/lib/format.cpp kernel/lib/text_writer.cpp)
list(TRANSFORM drivers PREPEND "${PROJECT_SOURCE_DIR}/")

add_executable(hardware_test chipset_test.cpp console_test.cpp firmware_test.cpp leftovers_test.cpp
                             model.cpp ${drivers})
target_include_directories(hardware_test PRIVATE include "${PROJECT_SOURCE_DIR}/arch/include/x86_64")
target_link_libraries(hardware_test PRIVATE GTest::gmock_main)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(hardware_test PRIVATE ${sanitizers})
target_link_options(hardware_test PRIVATE -no-pie ${sanitizers})
add_test(NAME hardware_test COMMAND ${sanitizer_launcher} $<TARGET_FILE:hardware_test>)
set_tests_properties(hardware_test PROPERTIES LABELS kernel)
