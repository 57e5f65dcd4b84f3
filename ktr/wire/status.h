// The bodies of the status and switch frames. They are repeated, for a late listener.
#pragma once

#include "ktr/layout.h"
#include "ktr/wire/digits.h"

namespace ktr {

// Where one CPU's events stand in a stream.
struct Tally {
    uint64_t next;    // the index of its next event: all before it were sent or dropped
    uint64_t dropped; // how many of those the kernel never put in this stream
};

enum class Ending : uint8_t { none, power_off, reboot, panic, closed };

// Which kernel is speaking, and how far it has got.
struct Status {
    static constexpr size_t MAX_BUILD_ID_BYTES = 32;

    uint32_t word_bytes = 0; // 4 on i386, 8 on x86_64
    uint32_t build_id_bytes = 0;
    uint8_t build_id[MAX_BUILD_ID_BYTES] = {};
    uint64_t timestamp_hz = 0;
    uint64_t horizon = 0; // no later frame has an event older than this
    Ending ending = Ending::none;
    bool failed = false; // a command from the command line failed
    uint32_t cpus = 0;
    Tally tallies[MAX_RINGS] = {};
};

inline void encode(DigitWriter& out, const Status& status) {
    out.number(status.word_bytes);
    out.number(status.build_id_bytes);
    for (uint32_t i = 0; i < status.build_id_bytes; i++)
        out.number(uint32_t{status.build_id[i]});
    out.number(status.timestamp_hz);
    out.number(status.horizon);
    out.number(static_cast<uint32_t>(status.ending));
    out.number(status.failed ? 1U : 0U);
    out.number(status.cpus);
    for (uint32_t cpu = 0; cpu < status.cpus; cpu++) {
        out.number(status.tallies[cpu].next);
        out.number(status.tallies[cpu].dropped);
    }
}

[[nodiscard]] inline bool decode(DigitReader in, Status& status) {
    status.word_bytes = in.number32();
    status.build_id_bytes = in.number_below(Status::MAX_BUILD_ID_BYTES + 1);
    for (uint32_t i = 0; i < status.build_id_bytes; i++)
        status.build_id[i] = static_cast<uint8_t>(in.number_below(256));
    status.timestamp_hz = in.number();
    status.horizon = in.number();
    status.ending = static_cast<Ending>(in.number_below(static_cast<int>(Ending::closed) + 1));
    status.failed = in.number_below(2) != 0;
    status.cpus = in.number_below(MAX_RINGS + 1);
    for (uint32_t cpu = 0; cpu < status.cpus; cpu++) {
        status.tallies[cpu] = {in.number(), in.number()};
        if (status.tallies[cpu].dropped > status.tallies[cpu].next)
            return false;
    }
    return in.ok() && in.at_end() && (status.word_bytes == 4 || status.word_bytes == 8);
}

constexpr uint32_t SWITCHES_PER_DIGIT = 6;

inline void encode(DigitWriter& out, const Switches& switches) {
    out.number(switches.generation);
    out.number(switches.since);
    out.number(switches.event_count);
    for (uint32_t first = 0; first < switches.event_count; first += SWITCHES_PER_DIGIT) {
        uint32_t bits = 0;
        for (uint32_t i = 0; i < SWITCHES_PER_DIGIT && first + i < switches.event_count; i++)
            bits |= (switches.is_on(first + i) ? 1U : 0U) << i;
        out.digit(bits);
    }
}

[[nodiscard]] inline bool decode(DigitReader in, Switches& switches) {
    switches = {};
    switches.generation = in.number32();
    switches.since = in.number();
    switches.event_count = in.number_below(MAX_EVENTS + 1);
    uint32_t bits = 0;
    for (uint32_t event = 0; event < switches.event_count; event++, bits >>= 1) {
        if (event % SWITCHES_PER_DIGIT == 0)
            bits = in.digit();
        if ((bits & 1) != 0)
            switches.turn_on(event);
    }
    return in.ok() && in.at_end();
}

} // namespace ktr
