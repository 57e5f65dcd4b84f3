// A Perfetto trace is nothing but its packets, so it can be written a packet at a time.
#pragma once

#include <protozero/pbf_builder.hpp>

#include "host-tools/export/perfetto_fields.h"
#include "host-tools/trace/output.h"

namespace exports::perfetto {

template <typename Fill>
void write_packet(trace::Output& output, Fill fill) {
    constexpr uint32_t SEQUENCE_ID = 1; // any but 0
    {
        protozero::pbf_builder<Trace> file{output.buffer()};
        protozero::pbf_builder<Packet> packet{file, Trace::packet};
        packet.add_uint32(Packet::trusted_packet_sequence_id, SEQUENCE_ID);
        fill(packet);
    }
    output.flush_if_full();
}

} // namespace exports::perfetto
