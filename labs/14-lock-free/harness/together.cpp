// `run ring [MESSAGES]`: a thread sends that many messages to another, through a ring of two. Each
// points to a parcel that the sender has just filled.
//
// `run stack [ROUNDS]`: a thread on each CPU, and at least two, borrows buffers and writes in them.
// There are always enough.
//
// `run ring-cut-in` and `run stack-cut-in`: a thread of a higher priority wakes on the CPU of one
// that is making calls, and makes one itself. The first cannot go on until that call has ended.

#include "kernel/base/faultless.h"
#include "kernel/base/panic.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "kernel/shell/command.h"
#include "kernel/workloads/team.h"
#include "ktr/event.h"
#include "labs/runner/guest/checking.h"
#include "lock_free.h"
#include "verdict.h"

KTR_EVENT(test, pop, "");
KTR_EVENT(test, popped, "BUFFER=%u", unsigned);

namespace {

constexpr uint32_t MOST_MESSAGES = 1000;

// Both are plain data, so an order that is too weak shows as a race on them.
uint32_t parcels[MOST_MESSAGES];
uint32_t buffers[BUFFERS];

void fill(uint32_t& parcel, uint32_t contents) {
    parcel = contents;
}

uint32_t unwrap(const uint32_t& parcel) {
    return parcel;
}

BEGIN_UNCHECKED

Ring* ring;
FreeStack* stack;
uint32_t count;

void send_or_receive(uint32_t member, void* /*argument*/) {
    for (uint32_t number = 0; number < count && !has_complaint(); number++) {
        Message message{number, &parcels[number]};
        if (member == 0)
            fill(parcels[number], number + 1);
        while (!(member == 0 ? ring_put(*ring, message) : ring_take(*ring, message))) {
            if (has_complaint())
                return;
            cpu_count() == 1 ? yield() : arch::cpu_relax();
        }
        if (member == 1 && (message.number != number || message.parcel != &parcels[number] ||
                            unwrap(*message.parcel) != number + 1))
            complain("the ring gives another message in place of number", number);
    }
}

bool run_ring(uint32_t messages) {
    begin_test();
    ring = &ring_make(Room{0}, 2);
    count = min(messages, MOST_MESSAGES);
    return run_team("end", 2, send_or_receive, nullptr) && end_test();
}

uint32_t stocked;
Tally<uint32_t> owners[BUFFERS];

void stock(uint32_t buffers_wanted) {
    stack = &stack_make(Room{0});
    for (stocked = 0; stocked < min(buffers_wanted, BUFFERS); stocked++) {
        owners[stocked].set(0);
        stack_push(*stack, stocked);
    }
}

uint32_t borrow() {
    KTR_LOG(test_pop);
    const uint32_t buffer = stack_pop(*stack);
    KTR_LOG(test_popped, buffer);
    if (buffer >= stocked)
        complain("the stack has lost a buffer: it should not be empty, but a pop gives", buffer);
    else if (owners[buffer].add(1) != 0)
        complain("two pops give the buffer", buffer);
    if (buffer < stocked)
        fill(buffers[buffer], buffer);
    return buffer;
}

void give_back(uint32_t buffer) {
    if (has_complaint())
        return;
    owners[buffer].add(-1U);
    stack_push(*stack, buffer);
}

bool take_stock() {
    for (uint32_t i = 0; i < stocked && !has_complaint(); i++)
        borrow();
    if (const uint32_t extra = has_complaint() ? NO_BUFFER : stack_pop(*stack); extra != NO_BUFFER)
        complain("the stack should be empty, but a pop gives", extra);
    return end_test();
}

// Every other thread takes two buffers, and so gives them back in another order.
void use_buffers(uint32_t member, void* /*argument*/) {
    for (uint32_t round = 0; round < count && !has_complaint(); round++) {
        const uint32_t first = borrow();
        const uint32_t second = member % 2 == 1 ? borrow() : NO_BUFFER;
        give_back(first);
        if (member % 2 == 1)
            give_back(second);
    }
}

bool run_stack(uint32_t rounds) {
    const uint32_t threads = min(max(cpu_count(), 2U), BUFFERS / 2);
    begin_test();
    stock(threads + threads / 2);
    count = rounds;
    return run_team("user", threads, use_buffers, nullptr) && take_stock();
}

// The explorer may end a timed sleep at any step of the other thread.
void cut_in(void (*slow)(), void (*urgent)()) {
    const auto wake_and_call = [](void* call) {
        sleep_for(microseconds(1));
        reinterpret_cast<void (*)()>(call)();
    };
    const FaultlessGuard only_setting_up;
    Thread* thread = thread_spawn("urgent", wake_and_call, reinterpret_cast<void*>(urgent),
                                  {current_cpu(), PRIORITY_HIGH});
    KASSERT(thread != nullptr, "there is no memory for a thread");
    slow();
    thread_join(*thread);
}

void put_one() {
    if (!ring_put(*ring, {}))
        complain("a put fails though there is room, with a capacity of", 4);
}

void take_one() {
    Message message{};
    if (!ring_take(*ring, message))
        complain("a take fails though the ring has a message, with a capacity of", 4);
}

bool run_ring_cut_in(uint32_t /*count*/) {
    begin_test();
    ring = &ring_make(Room{0}, 4);
    put_one();
    cut_in(put_one, take_one);
    cut_in(take_one, put_one);
    return end_test();
}

bool run_stack_cut_in(uint32_t /*count*/) {
    begin_test();
    stock(2);
    const auto use_one = [] { give_back(borrow()); };
    cut_in(use_one, use_one);
    return take_stock();
}

END_UNCHECKED

} // namespace

WORKLOAD(run_ring, "ring", usual_count(200, 3), "send messages through a ring");
WORKLOAD(run_stack, "stack", usual_count(200, 1), "borrow buffers from a stack, on every CPU");
WORKLOAD(run_ring_cut_in, "ring-cut-in", 0, "stop one end of a ring half-way through a call");
WORKLOAD(run_stack_cut_in, "stack-cut-in", 0, "stop a user of a stack half-way through a call");
