// A busy host can hold an emulated CPU up at any moment, and so can a PC's firmware. So nothing
// here fails for being late once: a time is known only between two bounds, and both are used.

#include "arch/clock.h"
#include "kernel/drivers/rtc.h"
#include "kernel/sched/ipi.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "kernel/selftest/checks.h"

namespace {

using enum Verdict::Kind;

constexpr Duration NAP = milliseconds(50);
constexpr unsigned ATTEMPTS = 4;
constexpr Duration LOOK_AGAIN = milliseconds(2);
constexpr unsigned MOST_LOOKS = 5000; // a second needs 500, if our clock is right
constexpr uint64_t PERCENT_ALLOWED = 2;
constexpr Duration SKEW_ALLOWED = microseconds(2);

// ---- The timer ----

struct Nap {
    bool ended_by_timer = false;
    Duration length{};
};

// Every CPU halts meanwhile, unless something else is running. If the timer then stops, the RTC's
// next tick ends the sleep instead.
void take_nap(void* argument) {
    Nap& nap = *static_cast<Nap*>(argument);
    for (unsigned attempt = 0; attempt < ATTEMPTS && !nap.ended_by_timer; attempt++) {
        const uint64_t start = clock_now();
        const Woken woken = tsleep(&NAP, "selftest", NAP);
        nap = {woken == Woken::by_timeout, to_duration(clock_now() - start)};
    }
}

// ---- The clocks ----

// The RTC's second became `second` at some moment between the two times.
struct Edge {
    int second = RTC_NO_ANSWER;
    uint64_t after = 0;
    uint64_t before = 0;
};

// With no pause, it looks for as long as an RTC needs to answer a few million times.
Edge next_edge(bool pauses) {
    Edge last;
    for (unsigned look = 0; look < (pauses ? MOST_LOOKS : 1000 * MOST_LOOKS); look++) {
        if (pauses)
            sleep_for(LOOK_AGAIN);
        const uint64_t asked = clock_now();
        const int second = rtc_second();
        if (second == RTC_NO_ANSWER)
            continue;
        if (last.second != RTC_NO_ANSWER && second != last.second)
            return {second, last.after, clock_now()};
        last = {second, asked};
    }
    return {};
}

// A clock that runs far too fast makes every pause too short, so then we do without.
Edge next_edge() {
    const Edge edge = next_edge(true);
    return edge.second != RTC_NO_ANSWER ? edge : next_edge(false);
}

uint32_t in_milliseconds(uint64_t ticks) {
    return static_cast<uint32_t>(to_duration(ticks).microseconds / 1000);
}

// How far that CPU's clock is outside the two readings of ours between which it was read.
Duration skew_of(CpuId cpu) {
    uint64_t theirs = 0;
    const uint64_t before = clock_now();
    ipi_call(
        cpu_bit(cpu), [](void* time) { *static_cast<uint64_t*>(time) = clock_now(); }, &theirs);
    const uint64_t after = clock_now();
    return to_duration(max(before - min(before, theirs), theirs - min(theirs, after)));
}

} // namespace

Verdict check_timer() {
    rtc_set_ticker([] { wakeup(&NAP); });
    Nap nap{true};
    uint64_t longest = 0;
    uint32_t cpu = 0;
    for (; cpu < cpu_count() && nap.ended_by_timer; cpu++) {
        nap = {};
        run_on(CpuId{cpu}, take_nap, &nap);
        longest = max(longest, nap.length.microseconds);
    }
    rtc_set_ticker(nullptr);
    if (!nap.ended_by_timer)
        return verdict(failed, "it does not wake CPU %u from HLT; turn off C1E and C-states",
                       cpu - 1);
    return verdict(ok, "it woke each CPU from HLT; a sleep of %u ms took at most %u",
                   static_cast<uint32_t>(NAP.microseconds / 1000),
                   static_cast<uint32_t>(longest / 1000));
}

// The CPUs are compared last, when they have had seconds of HLT in which to drift apart.
Verdict check_clocks() {
    const Edge first = next_edge();
    const Edge last = first.second != RTC_NO_ANSWER ? next_edge() : first;
    for (uint32_t cpu = 1; cpu < cpu_count(); cpu++) {
        if (const Duration skew = skew_of(CpuId{cpu});
            skew.microseconds > SKEW_ALLOWED.microseconds)
            return verdict(failed, "CPU %u is %llu us away from CPU 0; boot with cpus=1", cpu,
                           static_cast<unsigned long long>(skew.microseconds));
    }
    if (last.second == RTC_NO_ANSWER)
        return verdict(untested, "the CPUs agree, but no RTC ticks to check their rate");

    const uint32_t truth = 1000 * static_cast<uint32_t>((last.second - first.second + 60) % 60);
    const uint32_t least = in_milliseconds(last.after - first.before);
    const uint32_t most = in_milliseconds(last.before - first.after) + 1;
    const bool agree = least * 100ULL <= truth * (100 + PERCENT_ALLOWED) &&
                       most * 100ULL >= truth * (100 - PERCENT_ALLOWED);
    return verdict(agree ? ok : failed, "the CPUs agree%s count %u ms of the RTC as %u to %u",
                   agree ? ", and" : ", but", truth, least, most);
}
