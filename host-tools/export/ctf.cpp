// The Common Trace Format 1.8: a metadata file, and a stream of packets for each CPU, laid out as
// ctf_metadata.cpp declares. A packet counts the events discarded so far, and a reader reports each
// rise of that count between the ends of two packets.

#include <bit>
#include <deque>
#include <utility>

#include "host-tools/export/ctf_folder.h"
#include "host-tools/export/ctf_metadata.h"
#include "host-tools/export/scene.h"
#include "host-tools/trace/arguments.h"
#include "host-tools/trace/escape.h"

namespace exports {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint32_t CTF_MAGIC = 0xc1fc1fc1;
constexpr size_t PACKET_HEAD_BYTES = 2 * sizeof(uint32_t) + 5 * sizeof(uint64_t);
constexpr size_t FULL_PACKET_BYTES = size_t{32} << 10;

template <typename Integer>
void put_integer(std::string& out, Integer value) {
    out.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void put_string(std::string& out, std::string_view text) {
    trace::append_terminal(out, text);
    out += '\0';
}

void put_event(std::string& out, const trace::Event& event) {
    put_integer<uint32_t>(out, event.site->type->number);
    put_integer<uint64_t>(out, event.timestamp);
    put_integer<uint64_t>(out, event.index);
    put_string(out, event.thread != nullptr ? std::string_view{event.thread->name} : "-");
    put_string(out, text_of(event.caller1));
    put_string(out, text_of(event.caller2));
    put_string(out, event.site->file);
    put_integer<uint32_t>(out, event.site->line);
    for (const trace::Parameter& parameter : event.site->type->parameters) {
        const trace::Argument argument{event, parameter};
        if (argument.is_text())
            put_string(out, argument.text());
        else
            put_integer(out, argument.is_integer() ? argument.integer() : argument.address());
        if (parameter.kind == ktr::Kind::named)
            put_string(out, argument.name());
    }
}

class CpuStream {
public:
    CpuStream(const std::string& folder, uint32_t cpu)
        : file_(folder + "/cpu" + std::to_string(cpu), trace::Output::Delivery::as_it_comes),
          cpu_(cpu) {}

    void add(const trace::Event& event) {
        report_losses(event.timestamp);
        if (events_.empty())
            begin_ = event.timestamp;
        end_ = event.timestamp;
        put_event(events_, event);
        if (events_.size() >= FULL_PACKET_BYTES)
            write_packet();
    }

    void lose(uint64_t count) { unreported_ += count; }

    void close(uint64_t time) {
        report_losses(time);
        write_packet();
        file_.close();
    }

private:
    // One packet ends where the losses may start, and an empty one where they must have ended.
    // The first also gives a reader its count of 0, when losses come before any event.
    void report_losses(uint64_t time) {
        if (unreported_ == 0)
            return;
        write_packet();
        discarded_ += std::exchange(unreported_, 0);
        begin_ = end_ = time;
        write_packet();
    }

    void write_packet() {
        const uint64_t bits = (PACKET_HEAD_BYTES + events_.size()) * 8;
        std::string& out = file_.buffer();
        put_integer(out, CTF_MAGIC);
        for (const uint64_t field : {begin_, end_, bits, bits, discarded_})
            put_integer(out, field);
        put_integer(out, cpu_);
        file_.write(events_);
        events_.clear();
        begin_ = end_;
    }

    trace::Output file_;
    uint32_t cpu_;
    std::string events_; // of the packet being filled
    uint64_t begin_ = 0;
    uint64_t end_ = 0;
    uint64_t discarded_ = 0;
    uint64_t unreported_ = 0;
};

class CtfWriter final : public trace::Consumer {
public:
    explicit CtfWriter(const std::string& folder) : folder_(folder) {}

    void on_boot(const trace::Boot& boot) override {
        hz_ = clock_rate(boot);
        const std::string path = folder_.next_boot();
        trace::Output metadata{path + "/metadata"};
        metadata.write(ctf_metadata(boot, offset_seconds_));
        metadata.close();
        for (uint32_t cpu = 0; cpu < boot.cpus; cpu++)
            streams_.emplace_back(path, cpu);
        latest_ = 0;
    }

    void on_event(const trace::Event& event) override {
        streams_.at(event.cpu).add(event);
        latest_ = std::max(latest_, event.timestamp);
    }

    void on_gap(const trace::Gap& gap) override { streams_.at(gap.cpu).lose(gap.count); }

    void on_boot_end(const trace::BootEnd& /*end*/) override {
        for (CpuStream& stream : streams_)
            stream.close(latest_);
        streams_.clear();
        // Each boot's clock starts again, so the next is moved to after this one.
        offset_seconds_ += latest_ / hz_ + 1;
    }

private:
    CtfFolder folder_;
    std::deque<CpuStream> streams_;
    uint64_t hz_ = 1;
    uint64_t latest_ = 0;
    uint64_t offset_seconds_ = 0;
};

} // namespace

std::unique_ptr<trace::Consumer> make_ctf(const std::string& folder) {
    return std::make_unique<CtfWriter>(folder);
}

} // namespace exports
