/* A user program: code and constants, then data on a page of its own. The heap follows the data.
   Where the program's own files are linked into one NAME.own.o, the library can tell its code and
   its variables from theirs. */

ENTRY(_start)

PHDRS {
    text PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    tls PT_TLS;
}

SECTIONS {
    /* Far from 0, so that a null pointer faults even with a large offset. */
    . = DEFINED(libc_load_address) ? libc_load_address : 4M;
    .text : {
        libc_own_code = .;
        *.own.o(.text .text.*)
        libc_own_code_end = .;
        *(.text .text.*)
    } :text
    .rodata : { *(.rodata .rodata.*) } :text
    .init_array : {
        libc_constructors = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        libc_constructors_end = .;
    } :text

    . = ALIGN(4K);
    /* What each thread's own variables start as. They end at its thread pointer. */
    .tdata : { libc_data = .; *(.tdata .tdata.*) libc_tdata_end = .; } :data :tls
    .tbss : { *(.tbss .tbss.*) } :data :tls
    libc_tls_alignment = MAX(ALIGNOF(.tdata), ALIGNOF(.tbss));
    libc_tls_bytes = ALIGN(ADDR(.tbss) + SIZEOF(.tbss) - ADDR(.tdata), libc_tls_alignment);

    .data : {
        *(EXCLUDE_FILE(*.own.o) .data EXCLUDE_FILE(*.own.o) .data.*)
        libc_own_data = .;
        *(.data .data.*)
    } :data
    .bss : {
        *.own.o(.bss .bss.* COMMON)
        libc_own_data_end = .;
        *(.bss .bss.* COMMON)
        libc_data_end = .;
    } :data

    /DISCARD/ : { *(.eh_frame .comment .debug_frame .note.GNU-stack .fini_array .fini_array.*) }
}
