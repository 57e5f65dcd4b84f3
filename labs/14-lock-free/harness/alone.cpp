// `run ring-alone [MOVES]` and `run stack-alone [MOVES]`: one thread makes random calls on two of
// each structure, and compares every result with that of a plain model.

#include "kernel/shell/command.h"
#include "labs/runner/guest/checking.h"
#include "labs/runner/guest/dice.h"
#include "lock_free.h"
#include "verdict.h"

BEGIN_UNCHECKED
namespace {

// Spells of mostly filling alternate with spells of mostly emptying, so both ends are reached.
bool is_to_fill(Dice& dice, uint32_t move, uint32_t moves) {
    const bool is_filling = move * 4 / moves % 2 == 0;
    return (dice.roll(1, 8) != 1) == is_filling;
}

struct ModelRing {
    Ring& ring;
    uint32_t capacity;
    uint32_t put = 0;
    uint32_t taken = 0;

    void try_put() {
        const bool has_room = put - taken < capacity;
        if (ring_put(ring, {put, &capacity}) != has_room)
            complain(has_room ? "a put fails though there is room, with a capacity of"
                              : "a put succeeds in a full ring, with a capacity of",
                     capacity);
        put += has_room ? 1 : 0;
    }

    void try_take() {
        Message message{UINT32_MAX, nullptr};
        if (ring_take(ring, message) != (put != taken))
            complain("a take is wrong about whether the ring is empty, with a capacity of",
                     capacity);
        else if (put != taken && (message.number != taken++ || message.parcel != &capacity))
            complain("a take does not give the oldest message, with a capacity of", capacity);
    }
};

bool run_ring_alone(uint32_t moves) {
    begin_test();
    Dice dice;
    for (uint32_t capacity = 1; capacity <= LARGEST_RING / 2; capacity *= 2) {
        ModelRing models[] = {{ring_make(Room{0}, capacity), capacity},
                              {ring_make(Room{1}, 2 * capacity), 2 * capacity}};
        for (uint32_t move = 0; move < moves && !has_complaint(); move++) {
            ModelRing& model = models[dice.roll(0, 1)];
            is_to_fill(dice, move, moves) ? model.try_put() : model.try_take();
        }
    }
    return end_test();
}

struct ModelStack {
    FreeStack& stack;
    uint32_t depth = 0;
    uint32_t order[BUFFERS] = {}; // those in the stack from the bottom up, and then the others

    void try_push(Dice& dice) {
        if (depth == BUFFERS)
            return;
        const uint32_t place = dice.roll(depth, BUFFERS - 1);
        const uint32_t buffer = order[place];
        order[place] = order[depth];
        order[depth++] = buffer;
        stack_push(stack, buffer);
    }

    void try_pop() {
        const uint32_t expected = depth == 0 ? NO_BUFFER : order[--depth];
        const uint32_t buffer = stack_pop(stack);
        if (buffer != expected)
            complain(expected == NO_BUFFER ? "the stack is empty, but a pop gives"
                                           : "a pop does not give the last one pushed, but",
                     buffer);
    }
};

bool run_stack_alone(uint32_t moves) {
    begin_test();
    Dice dice;
    ModelStack models[] = {{stack_make(Room{0})}, {stack_make(Room{1})}};
    for (uint32_t buffer = 0; buffer < BUFFERS; buffer++)
        models[0].order[buffer] = models[1].order[buffer] = buffer;
    for (uint32_t move = 0; move < moves && !has_complaint(); move++) {
        ModelStack& model = models[dice.roll(0, 1)];
        is_to_fill(dice, move, moves) ? model.try_push(dice) : model.try_pop();
    }
    return end_test();
}

} // namespace
END_UNCHECKED

WORKLOAD(run_ring_alone, "ring-alone", usual_count(2000, 8), "use two rings from one thread");
WORKLOAD(run_stack_alone, "stack-alone", usual_count(2000, 24), "use two stacks from one thread");
