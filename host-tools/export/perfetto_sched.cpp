#include "host-tools/export/perfetto_sched.h"

namespace exports::perfetto {
namespace {

using protozero::pbf_builder;

Scheduling::Turn unknown_turn(uint32_t cpu) {
    return {static_cast<int32_t>(INT32_MAX - cpu), "not in the trace", 0, 0, 0, State::stopped};
}

} // namespace

template <typename Fill>
void Scheduling::write_event(uint32_t cpu, uint64_t time, int32_t tid, Fill fill) {
    write_packet(output_, [&](pbf_builder<Packet>& packet) {
        pbf_builder<Bundle> bundle{packet, Packet::ftrace_events};
        bundle.add_uint32(Bundle::cpu, cpu);
        // Without this, Perfetto drops all that comes before the last CPU's first event.
        bundle.add_uint64(Bundle::last_read_event_timestamp, 0);
        pbf_builder<FtraceEvent> event{bundle, Bundle::event};
        event.add_uint64(FtraceEvent::timestamp, time);
        event.add_int32(FtraceEvent::pid, tid);
        fill(event);
    });
}

void Scheduling::write_switch(uint32_t cpu, uint64_t time, const Turn& from, const Turn& to) {
    write_event(cpu, time, from.tid, [&](pbf_builder<FtraceEvent>& event) {
        pbf_builder<Switch> fields{event, FtraceEvent::sched_switch};
        fields.add_string(Switch::prev_comm, from.name);
        fields.add_int32(Switch::prev_pid, from.tid);
        fields.add_int32(Switch::prev_prio, from.priority);
        fields.add_int64(Switch::prev_state, static_cast<int64_t>(from.leaves_as));
        fields.add_string(Switch::next_comm, to.name);
        fields.add_int32(Switch::next_pid, to.tid);
        fields.add_int32(Switch::next_prio, to.priority);
    });
}

void Scheduling::add_turn(uint32_t cpu, Turn turn) {
    const auto last = last_turns_.find(cpu);
    if (last != last_turns_.end() && last->second.end >= turn.start) {
        write_switch(cpu, last->second.end, last->second, turn);
    } else {
        if (last != last_turns_.end())
            write_switch(cpu, last->second.end, last->second, unknown_turn(cpu));
        write_switch(cpu, turn.start, unknown_turn(cpu), turn);
    }
    last_turns_[cpu] = std::move(turn);
}

void Scheduling::add_wakeup(uint32_t cpu, uint64_t time, int32_t waker, int32_t tid,
                            const std::string& name, uint32_t target_cpu) {
    write_event(cpu, time, waker, [&](pbf_builder<FtraceEvent>& event) {
        pbf_builder<Waking> fields{event, FtraceEvent::sched_waking};
        fields.add_string(Waking::comm, name);
        fields.add_int32(Waking::pid, tid);
        fields.add_int32(Waking::success, 1);
        fields.add_uint32(Waking::target_cpu, target_cpu);
    });
}

void Scheduling::finish() {
    for (const auto& [cpu, turn] : last_turns_)
        write_switch(cpu, turn.end, turn, unknown_turn(cpu));
    last_turns_.clear();
}

} // namespace exports::perfetto
