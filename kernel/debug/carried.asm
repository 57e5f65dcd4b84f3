; Wraps a file that kernel.elf carries for the host: a program with its symbols, or the checksums of
; the sources. It is never loaded.

section NAME progbits noalloc noexec nowrite align=8
incbin FILE
