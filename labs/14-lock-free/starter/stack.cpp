// Lab 14, part 2: this stack is right for one thread, and for no more. The handout is
// labs/14-lock-free/README.md.

#include "lock_free.h"

struct FreeStack {
    Atomic<uint32_t> top{NO_BUFFER};
    Atomic<uint32_t> below[BUFFERS] = {}; // for each buffer in the stack, the one under it
};

FreeStack& stack_make(Room room) {
    return room.make<FreeStack>();
}

void stack_push(FreeStack& stack, uint32_t buffer) {
    stack.below[buffer].store(stack.top.load(relaxed), relaxed);
    stack.top.store(buffer, relaxed);
}

uint32_t stack_pop(FreeStack& stack) {
    const uint32_t buffer = stack.top.load(relaxed);
    if (buffer != NO_BUFFER)
        stack.top.store(stack.below[buffer].load(relaxed), relaxed);
    return buffer;
}
