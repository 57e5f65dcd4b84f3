// Two structures with no lock. Each is defined in your own file, with whatever fields you like, and
// there may be many of each.
//
// No call may wait for another thread: it must end even if all the others are stopped half-way
// through calls of their own. Nor may it sleep, or keep other threads off its CPU. Use the weakest
// memory orders that are right, and never seq_cst.
#pragma once

#include "kernel/lib/atomic.h"
#include "labs/runner/guest/room.h"

// ---- ring.cpp ----
// A queue from one thread that puts to one thread that takes. All that the first did before it put
// a message happens before all that the second does after it has taken that message.
struct Message {
    uint32_t number;
    const uint32_t* parcel;
};

constexpr uint32_t LARGEST_RING = 64;

struct Ring;
// The capacity is a power of two, from 1 to LARGEST_RING.
Ring& ring_make(Room room, uint32_t capacity);
// False, with nothing done, only if the ring has `capacity` messages in it.
bool ring_put(Ring& ring, const Message& message);
// Gives the oldest message. False, with nothing done, only if there is none.
bool ring_take(Ring& ring, Message& message);

// ---- stack.cpp ----
// A stack of the numbers of free buffers, for any number of threads. A thread owns a buffer from
// when it pops its number until it pushes that again. All that one owner did happens before all
// that the next does.
constexpr uint32_t BUFFERS = 64;
constexpr uint32_t NO_BUFFER = BUFFERS;

struct FreeStack;
// It starts empty.
FreeStack& stack_make(Room room);
// `buffer` is below BUFFERS, and is not in the stack.
void stack_push(FreeStack& stack, uint32_t buffer);
// Gives the one that was pushed last, or NO_BUFFER only if the stack is empty.
uint32_t stack_pop(FreeStack& stack);
