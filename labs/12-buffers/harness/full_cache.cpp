// `run buffers-full`: two threads want a block for which no buffer is idle. A third lets the busy
// buffers go, while a fourth looks one of them up. `run buffers-fill` only sets that scene.
// `run buffers-steal`: one thread wants a block of another bucket, as a second lets the buffers go.
// `run buffers-new`: one thread looks a block up, just as another brings it in.
//
// A buffer is kept busy by a *pin*: a use that has let the buffer's lock go and has not called
// brelse(). To the table, that is just like a thread that waits for the lock.

#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/fs/buffer.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "kernel/shell/command.h"
#include "kernel/workloads/team.h"
#include "labs/runner/guest/checking.h"

namespace {

// Most counts of buckets divide this. So in most tables these blocks all share one bucket, and few
// pins are enough. Any other table is just slower to fill.
constexpr uint64_t STRIDE = 64 * 9 * 5 * 7 * 11 * 13;
// Far longer than a getblk() takes that does not wait.
constexpr Duration A_WHILE = milliseconds(2);

Disk disk;
Buffer* pins[BUFFER_COUNT + 1];
Atomic<uint32_t> pin_count;   // each store has the release order, to publish `pins`
Atomic<bool> has_seen_enough; // relaxed: it guards nothing
uint32_t room;                // how many blocks can be pinned before the next has to wait
Tally<uint32_t> holders;      // of that next block
Tally<uint32_t> faults;

uint64_t block_number(uint32_t index) {
    return index * STRIDE;
}

void pin(uint32_t index) {
    pins[index] = &getblk(disk, block_number(index));
    mutex_unlock(pins[index]->lock);
}

void unpin(uint32_t first, uint32_t end) {
    for (Buffer* buffer : Span{pins}.first(end).subspan(first)) {
        mutex_lock(buffer->lock);
        brelse(*buffer);
    }
}

void pin_until_told(void* /*argument*/) {
    for (uint32_t index = 0; index <= BUFFER_COUNT && !has_seen_enough.load(relaxed); index++) {
        pin(index);
        pin_count.store(index + 1, release);
    }
}

// Nothing but trying can tell how a table is laid out.
uint32_t measure_room() {
    pin_count.store(0, release);
    has_seen_enough.store(false, relaxed);
    Thread* pinner = thread_spawn("pinner", pin_until_told);
    KASSERT(pinner != nullptr, "buffers: there is no memory for a thread");
    uint32_t count = 0;
    for (uint32_t before = 0; count == 0 || count != before; count = pin_count.load(acquire)) {
        before = count;
        sleep_for(A_WHILE);
    }
    has_seen_enough.store(true, relaxed);
    unpin(0, count);
    thread_join(*pinner);
    unpin(count, pin_count.load(acquire));
    return min<uint32_t>(count, BUFFER_COUNT);
}

bool run_buffers_fill(uint32_t /*count*/) {
    if (room == 0) {
        room = measure_room();
        for (uint32_t index = 0; index < room; index++)
            pin(index);
    }
    return true;
}

void expect_block(const Buffer& buffer, uint32_t index) {
    const bool is_right =
        buffer.disk == &disk && buffer.block == block_number(index) && mutex_held(buffer.lock);
    if (!is_right && faults.add(1) == 0)
        kprintf("buffers: a thread was given another block's buffer, or one that is not locked\n");
}

void wait_for_block() {
    Buffer& buffer = getblk(disk, block_number(room));
    expect_block(buffer, room);
    if (holders.add(1) != 0 && faults.add(1) == 0)
        kprintf("buffers: two threads that waited for one block each have a buffer for it\n");
    sleep_for(A_WHILE);
    holders.add(-1U);
    brelse(buffer);
}

// The first buffer to be let go is the likeliest to be recycled.
void look_up_first_block() {
    if (Buffer* buffer = incore(disk, block_number(0))) {
        expect_block(*buffer, 0);
        brelse(*buffer);
    }
    Buffer& buffer = getblk(disk, block_number(0));
    expect_block(buffer, 0);
    brelse(buffer);
}

void play_part(uint32_t member, void* /*argument*/) {
    if (member < 2)
        return wait_for_block();
    if (threads_keep_pace())
        sleep_for(A_WHILE); // so that the others are waiting; the explorer tries that order first
    if (member == 2)
        unpin(0, room);
    else
        look_up_first_block();
}

// With two CPUs, the first thread cuts in on the last. So what is left to choose is the moment at
// which the buffers are let go. The look-up in the old bucket usually comes after both.
void steal(uint32_t member, void* /*argument*/) {
    if (member == 0) {
        thread_set_priority(current_thread(), PRIORITY_HIGH);
        sleep_for(A_WHILE);
        unpin(0, room);
    } else if (member == 2) {
        brelse(getblk(disk, 1));
    } else {
        sleep_for(milliseconds(100));
        if (Buffer* buffer = incore(disk, block_number(room)))
            brelse(*buffer);
    }
}

bool play_in_full_cache(uint32_t threads, void (*part)(uint32_t, void*)) {
    run_buffers_fill(0);
    faults.set(0);
    const bool has_run = run_team("user", threads, part, nullptr);
    room = 0;
    return has_run && faults.sum() == 0;
}

bool run_buffers_full(uint32_t /*count*/) {
    return play_in_full_cache(4, play_part);
}

bool run_buffers_steal(uint32_t /*count*/) {
    return play_in_full_cache(3, steal);
}

void meet_at_new_block(uint32_t member, void* /*argument*/) {
    if (Buffer* buffer = member == 0 ? &getblk(disk, 1) : incore(disk, 1))
        brelse(*buffer);
}

bool run_buffers_new(uint32_t /*count*/) {
    return run_team("user", 2, meet_at_new_block, nullptr);
}

} // namespace

WORKLOAD(run_buffers_new, "buffers-new", 0, "look a block up while it is brought in");
WORKLOAD(run_buffers_fill, "buffers-fill", 0, "only fill the cache for buffers-full");
WORKLOAD(run_buffers_full, "buffers-full", 0, "wait for one block in a full cache, twice over");
WORKLOAD(run_buffers_steal, "buffers-steal", 0, "take a buffer of a full cache for another bucket");
