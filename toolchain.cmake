# One Clang builds everything: it is a cross-compiler by nature, so the host tools and both kernels
# share a single build graph and a single compile_commands.json, on an arm64 host too.

function(darter_find_tool variable package)
  find_program(${variable} NAMES ${ARGN})
  if(NOT ${variable})
    message(FATAL_ERROR "${ARGV2} is missing: install the package ${package}")
  endif()
endfunction()

darter_find_tool(DARTER_CLANG clang clang++)
darter_find_tool(DARTER_LLD lld ld.lld)
darter_find_tool(DARTER_NASM nasm nasm)
set(CMAKE_CXX_COMPILER "${DARTER_CLANG}")

set(DARTER_ARCHES i386 x86_64)

# For all code that runs in the guest, in the kernel or above it.
set(DARTER_TARGET_i386 --target=i386-unknown-none-elf -march=pentiumpro)
set(DARTER_TARGET_x86_64 --target=x86_64-unknown-none-elf)
set(DARTER_FREESTANDING_FLAGS
    -O2 -gdwarf-4 -ffreestanding -nostdlibinc -fno-pic -fno-exceptions -fno-rtti
    -fno-stack-protector -fno-asynchronous-unwind-tables -Werror=global-constructors)

# The optimiser may assume that undefined things never happen, which makes a mistake stranger than it
# is. With these, an endless loop stays, a null pointer faults where it is used, and a path that
# "cannot be reached" traps instead of running on into the next function. A frame that is larger than
# a page touches each page, so that it cannot step over the stack's guard; the driver ignores that
# flag for our targets, so it goes straight to the compiler.
list(APPEND DARTER_FREESTANDING_FLAGS
     -fno-finite-loops -fno-delete-null-pointer-checks -Werror=return-type
     "SHELL:-mllvm -trap-unreachable" "SHELL:-Xclang -fstack-clash-protection")

# Only in a hosted program may main() leave out its return, as C allows.
set(DARTER_USER_FLAGS -Os -ffunction-sections -fdata-sections -fhosted -fno-builtin)

# A program may have a function of its own with the name of one in the library.
set(DARTER_USER_LINK_FLAGS --nmagic --gc-sections --allow-multiple-definition)

# What a program of the user's own gets besides. It may be old C, which earns warnings. With SSE2 its
# doubles are rounded on i386 just as on x86_64.
set(DARTER_PROGRAM_FLAGS -msse2 -mfpmath=sse -DDARTER_PROGRAM -Wno-extra -Wno-unknown-warning-option
    -Wno-unused-parameter -Wno-sign-compare -Wno-frame-larger-than)
foreach(old_habit return-type return-mismatch implicit-function-declaration implicit-int
                  int-conversion incompatible-function-pointer-types)
  list(APPEND DARTER_PROGRAM_FLAGS -Wno-error=${old_habit})
endforeach()

# A trace names callers by following frame pointers, so the frames must match the source: every
# function makes one, in its first two instructions; no call becomes a jump; and only what is
# declared inline is inlined. Nor are two calls merged into one, which would have neither's line.
set(DARTER_FRAME_FLAGS
    -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls
    -finline-hint-functions "SHELL:-mllvm -enable-shrink-wrap=false"
    "SHELL:-mllvm -enable-tail-merge=false" "SHELL:-mllvm -simplifycfg-sink-common=false"
    "SHELL:-mllvm -simplifycfg-hoist-common=false")

# `SpinGuard{lock};` makes a guard and drops it at once. Guards are [[nodiscard]], and this makes that
# an error in every build. The flag's subgroups, such as an ignored result, stay warnings.
set(DARTER_UNUSED_SUBGROUPS unused-result unused-comparison unevaluated-expression)
list(TRANSFORM DARTER_UNUSED_SUBGROUPS PREPEND -Wno-error= OUTPUT_VARIABLE only_warnings)
set(DARTER_KERNEL_FLAGS_i386 -Werror=unused-value ${only_warnings})
# In the kernel, floating point and thread_local become calls to routines that we do not have, which
# kernel/explain-symbol puts into words.
list(APPEND DARTER_KERNEL_FLAGS_i386 -mgeneral-regs-only -femulated-tls
     "SHELL:-Xclang -target-feature -Xclang +soft-float")
set(DARTER_KERNEL_FLAGS_x86_64 ${DARTER_KERNEL_FLAGS_i386} -mcmodel=kernel -mno-red-zone)
set(DARTER_NASM_FORMAT_i386 elf32)
set(DARTER_NASM_FORMAT_x86_64 elf64)

# What a checked file gets besides: see docs/checker.md. It is not optimised, so that each access in
# its source is one in the trace. Clang's driver refuses these sanitizers for our targets, but the
# compiler proper takes them. Their functions are in kernel/check/.
set(undefined shift-base,shift-exponent,signed-integer-overflow,integer-divide-by-zero)
string(APPEND undefined ,array-bounds,null,alignment,vla-bound)
set(DARTER_CHECKED_FLAGS
    -O0 -DDARTER_CHECKED -include kernel/check/prelude.h -ftrivial-auto-var-init=pattern
    -Werror=frame-larger-than -Wframe-larger-than=16384
    -Xclang -fsanitize=thread,kernel-address,unreachable,${undefined}
    -Xclang -fsanitize-recover=kernel-address,${undefined}
    # -ffile-prefix-map does not reach these checks' file names, which would hold the cache's path.
    -Xclang -fsanitize-undefined-strip-path-components=-1
    -mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-instrument-read-before-write
    -mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-force-dynamic-shadow
    # Only this pass tells of an access of an odd size, so it must skip none as plainly in bounds.
    -mllvm -asan-opt-globals=0 -mllvm -asan-opt-same-temp=0)
