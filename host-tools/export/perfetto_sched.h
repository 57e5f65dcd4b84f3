// Who ran on each CPU, as Linux's sched_switch and sched_waking, from which Perfetto fills its
// tables `sched` and `thread_state`. Those have no way to say that something is not known, so a
// thread called "not in the trace" has the CPU wherever the trace does not tell who had it.
#pragma once

#include <map>
#include <string>

#include "host-tools/export/perfetto_packet.h"

namespace exports::perfetto {

// Times are in nanoseconds.
class Scheduling {
public:
    static constexpr int32_t IDLE = 0; // the tid that Perfetto takes for a CPU's idle thread

    struct Turn {
        int32_t tid;
        std::string name;
        int32_t priority;
        uint64_t start;
        uint64_t end;
        State leaves_as;
    };

    explicit Scheduling(trace::Output& output) : output_(output) {}

    // Each CPU's turns come in order.
    void add_turn(uint32_t cpu, Turn turn);
    void add_wakeup(uint32_t cpu, uint64_t time, int32_t waker, int32_t tid,
                    const std::string& name, uint32_t target_cpu);
    // Ends each CPU's last turn.
    void finish();

private:
    void write_switch(uint32_t cpu, uint64_t time, const Turn& from, const Turn& to);
    template <typename Fill>
    void write_event(uint32_t cpu, uint64_t time, int32_t tid, Fill fill);

    trace::Output& output_;
    std::map<uint32_t, Turn> last_turns_; // their ends have not been written
};

} // namespace exports::perfetto
