/* The kernel image, for both architectures. It is loaded at 1 MiB, and linked KERNEL_OFFSET above
   that. Each segment starts a page, so that it can have its own protection.

   Each is also padded to the end of a page. GRUB 2.06 corrupts its heap, and aborts with "out of
   range pointer", if it has to leave a gap of 16 to 31 bytes between two things that it loads. */

ENTRY(boot_entry)

PHDRS {
    text PT_LOAD FLAGS(5);
    rodata PT_LOAD FLAGS(4);
    data PT_LOAD FLAGS(6);
    symbols PT_LOAD FLAGS(4);
    note PT_NOTE FLAGS(4);
}

SECTIONS {
    . = KERNEL_OFFSET + 1M;
    kernel_start = .;

    .text : AT(ADDR(.text) - KERNEL_OFFSET) {
        KEEP(*(.multiboot)) /* the loader searches only the file's first 32 KiB */
        text_start = .;
        /* In a kernel with checked files, kernel/check/code.h tells code apart by these. */
        service_text_start = .;
        */kernel/check/*.cpp.o(.text .text.*)
        */kernel/sched/*.cpp.o(.text .text.*)
        */kernel/sync/spinlock.cpp.o(.text .text.*)
        */kernel/sync/mutex.cpp.o(.text .text.*)
        */kernel/sync/token.cpp.o(.text .text.*)
        */kernel/thread/*.cpp.o(.text .text.*)
        */kernel/console/console.cpp.o(.text .text.*)
        */kernel/drivers/serial*.cpp.o(.text .text.*)
        */kernel/trace/*.cpp.o(.text .text.*)
        */ktr/*.cpp.o(.text .text.*)
        */arch/*.cpp.o(.text .text.*)
        memory_text_start = .;
        */kernel/mm/*.cpp.o(.text .text.*)
        process_text_start = .;
        */kernel/proc/*.cpp.o(.text .text.*)
        memory_text_end = .;
        *(EXCLUDE_FILE(*.checked.o) .text EXCLUDE_FILE(*.checked.o) .text.*)
        checked_text_start = .;
        *(EXCLUDE_FILE(*.own.checked.o) .text EXCLUDE_FILE(*.own.checked.o) .text.*)
        own_text_start = .;
        cached/*.checked.o(.text .text.*) /* a lab's harness: see kernel_plan.cpp for these folders */
        user_text_start = .;
        *(.text .text.*)
        checked_text_end = .;
        text_end = .;
        . = ALIGN(4K);
    } :text

    rodata_start = .;
    .note.gnu.build-id : AT(ADDR(.note.gnu.build-id) - KERNEL_OFFSET) {
        build_id_start = .;
        KEEP(*(.note.gnu.build-id))
        build_id_end = .;
    } :rodata :note
    .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.*) } :rodata
    ktr_sites : ALIGN(32) {
        __start_ktr_sites = .;
        KEEP(*(ktr_sites))
        __stop_ktr_sites = .;
    }
    shell_commands : ALIGN(8) {
        __start_shell_commands = .;
        KEEP(*(shell_commands))
        __stop_shell_commands = .;
    }
    workloads : ALIGN(8) {
        __start_workloads = .;
        KEEP(*(workloads))
        __stop_workloads = .;
    }
    system_calls : ALIGN(8) {
        __start_system_calls = .;
        KEEP(*(system_calls))
        __stop_system_calls = .;
    }
    checked_constructors : ALIGN(8) {
        __start_checked_constructors = .;
        KEEP(*.checked.o(.init_array.*))
        __stop_checked_constructors = .;
    }
    rodata_end = .;
    .rodata_padding : { BYTE(0) . = ALIGN(4K); }

    data_start = .;
    .data : AT(ADDR(.data) - KERNEL_OFFSET) {
        */kernel/trace/*.cpp.o(.data .data.*)
        checked_data_start = .;
        cached/*.checked.o(.data .data.*)
        user_data_start = .; /* a lab's harness may put the user's variables back as they began */
        *.checked.o(.data .data.*)
        checked_data_end = .;
        out/own/*(.data .data.*)
        user_data_end = .;
        *(.data .data.*)
    } :data
    ktr_events : ALIGN(64) {
        __start_ktr_events = .;
        KEEP(*(ktr_events))
        __stop_ktr_events = .;
    }
    .bss : ALIGN(4K) {
        bss_start = .;
        /* The explorer need not put these back, nor the search for leaks look at them. */
        *(.bss.not_restored)
        */kernel/trace/*.cpp.o(.bss .bss.*)
        */kernel/drivers/screen.cpp.o(.bss .bss.*)
        */arch/*/descriptors.cpp.o(.bss .bss.*)
        checked_bss_start = .;
        cached/*.checked.o(.bss .bss.* COMMON)
        user_bss_start = .;
        *.checked.o(.bss .bss.* COMMON)
        checked_bss_end = .;
        out/own/*(.bss .bss.* COMMON)
        user_bss_end = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4K);
        bss_end = .;
    }

    /* Last, so that filling it in a second link moves no other address. */
    symbol_table : AT(ADDR(symbol_table) - KERNEL_OFFSET) {
        __start_symbol_table = .;
        KEEP(*(symbol_table))
        __stop_symbol_table = .;
        BYTE(0) /* keeps the segment while the table is empty */
        . = ALIGN(4K);
    } :symbols
    kernel_end = ALIGN(4K);

    /DISCARD/ : { *(.eh_frame .comment .note.GNU-stack) }
}
