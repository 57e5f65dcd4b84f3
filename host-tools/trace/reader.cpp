// The stages: Unpacker, FrameScanner, Sequencer, and for each boot a StreamDecoder.

#include "host-tools/trace/reader.h"

#include <elf.h>
#include <fmt/core.h>

#include <utility>

#include "host-tools/trace/elf_file.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/input.h"
#include "host-tools/trace/sequencer.h"
#include "host-tools/trace/stream_decoder.h"
#include "host-tools/trace/text_clues.h"
#include "host-tools/trace/unpacker.h"

namespace trace {

constexpr uint64_t MAX_MIB_WITHOUT_FRAME = 64;
constexpr size_t FIRST_TEXT_BYTES = 4096;
constexpr const char* REWRITTEN =
    "most frames fail. A mail program, a web page or an editor may have rewritten the text: send "
    "the capture's file itself, as an attachment, and do not paste it";

struct Reader::Stages : FrameScanner::Listener, Sequencer::Listener {
    Stages(KernelFinder finder, Consumer& the_consumer)
        : find_kernel(std::move(finder)), consumer(the_consumer) {}

    void on_text(std::string_view text) override {
        first_text += text.substr(0, FIRST_TEXT_BYTES - first_text.size());
        // A core has old frames in its buffers, which would pass for a capture that began late.
        if (summary.frames == 0 && first_text.starts_with(ELFMAG))
            throw Error("no trace: the input is an ELF file. Give a kernel with -N, and a core "
                        "with -M");
        clues.add_text(text, scanner.place());
        consumer.on_console(text);
    }

    void on_frame(Frame frame) override {
        summary.frames++;
        whole_bytes += frame.text.size();
        report_unmarked_frame(&frame);
        clues.add_frame(frame);
        if (clues.saw_boot())
            sequencer.expect_start();
        sequencer.add(std::move(frame));
    }

    void report_unmarked_frame(const Frame* next) {
        if (const std::optional<Place> place = clues.unmarked_frame(next))
            damage(*place, "a frame has lost its opening mark");
    }

    void on_torn_frame(Place place, const char* why, size_t bytes_read) override {
        torn_frames++;
        torn_bytes += bytes_read;
        damage(place, fmt::format("{} ({} bytes read)", why, bytes_read));
    }

    // Noise on a line spoils a frame here and there. Wrapping or escaping spoils all the long ones.
    bool most_frames_fail() const {
        return torn_frames > summary.frames || (torn_frames > 1 && torn_bytes > whole_bytes);
    }

    void on_disorder(Place place, const std::string& what) override { damage(place, what); }

    void on_other_version(Place place, char version) override {
        refuse(place,
               fmt::format("the trace has wire version {}, which needs a newer ktrdump", version));
    }

    void on_stream(const Frame& first, const ktr::Status& status, Sequencer::Start start) override {
        if (decoder && decoder->is_continued_by(first.head.boot, status))
            return;
        const std::unique_ptr<StreamDecoder> earlier = std::move(decoder);
        if (earlier)
            earlier->end();
        Resolver* resolver = resolver_for(status, first.place);
        if (resolver == nullptr)
            return;
        report_refusal();
        decoder = std::make_unique<StreamDecoder>(*resolver, consumer, summary, first.head.boot,
                                                  status, start == Sequencer::Start::late);
        if (earlier && start == Sequencer::Start::resumed)
            decoder->carry_on_from(*earlier);
    }

    void on_stream_frame(const Frame& frame) override {
        if (!decoder)
            return;
        if (decoder->is_over() || !decoder->decode(frame))
            damage(frame.place, "a frame makes no sense for this kernel, though its CRC is right");
        if (decoder->missing() != 0 && summary.damages == 0)
            damage(frame.place, "events are missing before here, though no frame is");
        if (decoder->is_over())
            decoder->end();
    }

    Resolver* resolver_for(const ktr::Status& status, Place place) {
        const std::string build_id =
            hex_of({reinterpret_cast<const char*>(status.build_id), status.build_id_bytes});
        const std::pair key{build_id, status.word_bytes};
        try {
            if (!resolvers.contains(key))
                resolvers.try_emplace(key, find_kernel(build_id, status.word_bytes));
            return &resolvers.at(key);
        } catch (const Error& error) {
            refuse(place, error.what());
            return nullptr;
        }
    }

    void damage(Place place, const std::string& what) {
        summary.damages++;
        consumer.on_damage({place.line, place.offset, what});
    }

    // A part that cannot be read is damage only if another can. So it waits, lest finish() say the
    // same again.
    void refuse(Place place, const std::string& why) {
        if (why == refusal)
            return;
        report_refusal();
        refusal = why;
        unreported_refusal = place;
    }

    void report_refusal() {
        if (const auto place = std::exchange(unreported_refusal, std::nullopt))
            damage(*place, refusal);
    }

    std::string why_nothing_was_read() const;

    KernelFinder find_kernel;
    Consumer& consumer;
    Summary summary;
    uint64_t torn_frames = 0;
    uint64_t torn_bytes = 0;
    uint64_t whole_bytes = 0;
    std::string first_text;
    std::string refusal;
    std::optional<Place> unreported_refusal;
    std::map<std::pair<std::string, uint32_t>, Resolver> resolvers;

    Unpacker unpacker{
        [this](std::string_view bytes) { scanner.push(bytes); },
        [this](std::string_view what) { damage(scanner.place(), std::string{what}); }};
    FrameScanner scanner{*this};
    TextClues clues;
    Sequencer sequencer{*this};
    std::unique_ptr<StreamDecoder> decoder;
};

std::string Reader::Stages::why_nothing_was_read() const {
    if (!refusal.empty())
        return refusal;
    if (most_frames_fail())
        return std::string{"no trace could be read: "} + REWRITTEN;
    if (summary.frames != 0)
        return "no trace could be read: the input has frames, but no status frame. Capture for "
               "longer";
    if (summary.bytes == 0)
        return "no trace: the input is empty. On a serial line, check the cable and the baud rate";
    for (const std::string_view magic : {"PK\x03\x04",
                                         "\xfd"
                                         "7zXZ",
                                         "\x28\xb5\x2f\xfd", "BZh"}) {
        if (first_text.starts_with(magic))
            return "no trace: the input is compressed, and not with gzip. Unpack it first";
    }
    return fmt::format("no trace in {} bytes of input. If it came from a serial line, check the "
                       "baud rate (the kernel's is 115200 8N1) and the cable (a null-modem one), "
                       "and that `ktr output serial` is in force",
                       summary.bytes);
}

Reader::Reader(KernelFinder find_kernel, Consumer& consumer)
    : stages_(std::make_unique<Stages>(std::move(find_kernel), consumer)) {}

Reader::~Reader() = default;

void Reader::push(std::string_view bytes) {
    Summary& summary = stages_->summary;
    summary.bytes += bytes.size();
    stages_->unpacker.push(bytes);
    const uint64_t mib = std::max(summary.bytes, stages_->scanner.place().offset) >> 20;
    if (summary.frames == 0 && mib >= MAX_MIB_WITHOUT_FRAME)
        throw Error(stages_->why_nothing_was_read());
}

void Reader::idle() {
    stages_->sequencer.flush();
    stages_->report_refusal();
    stages_->consumer.on_idle();
}

void Reader::finish(Stop stop) {
    stages_->unpacker.finish();
    stages_->scanner.finish(stop == Stop::interrupted);
    stages_->report_unmarked_frame(nullptr);
    stages_->sequencer.finish();
    if (stages_->summary.boots == 0)
        throw Error(stages_->why_nothing_was_read());
    if (stages_->decoder)
        stages_->decoder->end();
    stages_->report_refusal();
    if (stages_->most_frames_fail())
        stages_->consumer.on_damage({.line = 0, .offset = 0, .what = REWRITTEN, .sums_up = true});
    stages_->consumer.on_finish();
}

void Reader::read_file(const std::string& path) {
    Input input{path};
    for (std::string_view bytes; !(bytes = input.read()).empty();)
        push(bytes);
    finish();
}

const Summary& Reader::summary() const {
    return stages_->summary;
}

} // namespace trace
