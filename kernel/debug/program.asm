; Wraps a user program, so that kernel.elf carries its symbols for the host. It is never loaded.

section NAME progbits noalloc noexec nowrite align=8
incbin PROGRAM
