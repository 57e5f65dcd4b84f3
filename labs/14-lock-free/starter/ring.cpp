// Lab 14, part 1: this ring is right for one thread, and for no more. The handout is
// labs/14-lock-free/README.md.

#include "lock_free.h"

struct Ring {
    uint32_t capacity;
    // Both only count up. Their difference is right even after they have wrapped round.
    Atomic<uint32_t> put{0};
    Atomic<uint32_t> taken{0};
    Message slots[LARGEST_RING] = {};
};

Ring& ring_make(Room room, uint32_t capacity) {
    return room.make<Ring>(capacity);
}

bool ring_put(Ring& ring, const Message& message) {
    const uint32_t put = ring.put.load(relaxed);
    if (put - ring.taken.load(relaxed) == ring.capacity)
        return false;
    ring.slots[put % ring.capacity] = message;
    ring.put.store(put + 1, relaxed);
    return true;
}

bool ring_take(Ring& ring, Message& message) {
    const uint32_t taken = ring.taken.load(relaxed);
    if (ring.put.load(relaxed) == taken)
        return false;
    ring.taken.store(taken + 1, relaxed);
    message = ring.slots[taken % ring.capacity];
    return true;
}
