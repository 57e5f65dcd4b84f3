#include "ktr/cursor.h"

namespace ktr {
namespace {

// A CPU may read its clock a moment before the others can see that it has begun an event, and the
// clocks' offsets are not exact. This covers both many times over.
constexpr uint64_t HORIZON_MARGIN_TICKS = 100'000;

} // namespace

Backlog Cursor::survey(uint64_t now) {
    Backlog backlog;
    uint64_t bound = now - min(now, HORIZON_MARGIN_TICKS);
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++) {
        const Ring& ring = ktr_state.rings[cpu];
        Entry oldest;
        if (!peek(cpu, oldest)) {
            // An event that is being written may have its timestamp already, and we cannot see it.
            // It could be older than any bound that we chose, so the horizon must stay put.
            if (ring.begun_beyond(next[cpu]))
                bound = 0;
            continue;
        }
        backlog.empty = false;
        backlog.crowded |= ring.counted - next[cpu] > ring.capacity() / 4;
        if (ring.time_of(oldest) < backlog.oldest_time) {
            backlog.oldest_time = ring.time_of(oldest);
            backlog.cpu = cpu;
        }
    }
    horizon_ = max(horizon_, min(bound, backlog.oldest_time));
    return backlog;
}

bool Cursor::peek(uint32_t cpu, Entry& entry) {
    Ring& ring = ktr_state.rings[cpu];
    for (uint64_t lead = 1; next[cpu] != ring.logged(); lead *= 2) {
        const uint64_t oldest_kept = ring.counted - min<uint64_t>(ring.counted, ring.capacity());
        next[cpu] = max(next[cpu], oldest_kept);
        if (ring.read(next[cpu], entry))
            return true;
        next[cpu] = min(next[cpu] + lead, ring.counted);
    }
    return false;
}

uint64_t Cursor::safe_from_writer(uint32_t cpu) {
    Ring& ring = ktr_state.rings[cpu];
    return ring.logged() - ring.capacity() / 8 * 7;
}

void Cursor::rewind() {
    horizon_ = 0;
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++) {
        read_before_[cpu] = first_new(cpu);
        next[cpu] = 0; // peek() passes over what has been overwritten
    }
}

void Cursor::catch_up() {
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++)
        next[cpu] = first_new(cpu);
}

void Cursor::skip_everything() {
    for (uint32_t cpu = 0; cpu < ktr_state.cpus; cpu++)
        next[cpu] = ktr_state.rings[cpu].logged();
}

} // namespace ktr
