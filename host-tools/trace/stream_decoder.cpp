#include "host-tools/trace/stream_decoder.h"

#include <algorithm>
#include <utility>

namespace trace {

StreamDecoder::StreamDecoder(Resolver& resolver, Consumer& consumer, Summary& summary, uint32_t tag,
                             const ktr::Status& status, bool late)
    : resolver_(resolver), consumer_(consumer), summary_(summary), tag_(tag),
      accounts_(status.cpus, {{}, late ? Gap::Cause::late_start : Gap::Cause::damage}) {
    consumer_.on_boot({summary_.boots++, &resolver_.kernel(), status.word_bytes, status.cpus,
                       status.timestamp_hz});
}

bool StreamDecoder::decode(const Frame& frame) {
    switch (frame.head.type) {
    case ktr::FrameType::status:
        return decode_status(frame);
    case ktr::FrameType::switches:
        return decode_switches(frame);
    case ktr::FrameType::commands:
        return decode_commands(frame);
    case ktr::FrameType::events32:
        return decode_events(frame, decoder32_);
    case ktr::FrameType::events64:
        return decode_events(frame, decoder64_);
    }
    return true; // a type from the future
}

bool StreamDecoder::decode_status(const Frame& frame) {
    ktr::Status status;
    if (!ktr::decode(frame.body(), status) || status.cpus != accounts_.size())
        return false;
    for (uint32_t cpu = 0; cpu < status.cpus; cpu++)
        account_for(cpu, status.tallies[cpu]);
    advance_horizon(status.horizon);
    end_ = {status.ending, status.failed};
    return true;
}

bool StreamDecoder::decode_switches(const Frame& frame) {
    ktr::Switches switches{};
    if (!ktr::decode(frame.body(), switches) ||
        !switches.fit(resolver_.kernel().event_types().size()))
        return false;
    if (switches.generation > generation_) {
        generation_ = switches.generation;
        consumer_.on_switches(switches);
    }
    return true;
}

bool StreamDecoder::decode_commands(const Frame& frame) {
    std::string text;
    ktr::DigitReader in = frame.body();
    while (in.ok() && !in.at_end())
        text += static_cast<char>(in.number_below(256) + ktr::NAME_BIAS);
    if (in.ok())
        consumer_.on_commands(text);
    return in.ok();
}

template <typename Word>
bool StreamDecoder::decode_events(const Frame& frame, ktr::EventDecoder<Word>& decoder) {
    const ktr::EventsHead head = decoder.begin(frame.body());
    if (sizeof(Word) != resolver_.kernel().word_bytes() || head.cpu >= accounts_.size())
        return false;

    events_.clear();
    const ktr::Label* label = nullptr;
    const Thread* thread = nullptr;
    for (ktr::DecodedEvent decoded; decoder.next(decoded);) {
        if (!resolver_.has_site(decoded.site, decoded.word_count))
            return false;
        if (std::exchange(label, decoded.thread) != decoded.thread)
            thread = resolver_.thread(*label);
        const uint64_t index = head.tally.next + events_.size();
        Event& event = events_.emplace_back();
        event.index = index;
        event.timestamp = decoded.timestamp;
        event.cpu = head.cpu;
        event.thread = thread;
        resolver_.set_path(event, decoded.site, decoded.caller1, decoded.caller2);
        std::copy_n(decoded.words, decoded.word_count, event.words.begin());
    }
    if (!decoder.ok() || head.tally.next > UINT64_MAX - events_.size())
        return false;

    end_.ending = ktr::Ending::none;
    advance_horizon(head.horizon);
    account_for(head.cpu, head.tally);
    uint64_t& next = accounts_[head.cpu].tally.next;
    for (const Event& event : events_) {
        if (event.index == next) { // else it has been passed on already
            next++;
            summary_.events++;
            consumer_.on_event(event);
        }
    }
    return true;
}

// Where one jump has both causes, the tallies give the two counts but not which came first.
void StreamDecoder::account_for(uint32_t cpu, ktr::Tally tally) {
    Account& account = accounts_[cpu];
    if (tally.next > account.tally.next) {
        const uint64_t jump = tally.next - account.tally.next;
        const uint64_t rise = tally.dropped - std::min(tally.dropped, account.tally.dropped);
        const uint64_t dropped = end_.ending == ktr::Ending::closed ? jump : std::min(jump, rise);
        report_gap(cpu, jump - dropped, account.cause_of_loss);
        report_gap(cpu, dropped, Gap::Cause::dropped);
    }
    account.tally.dropped = tally.dropped;
    account.cause_of_loss = Gap::Cause::damage;
}

void StreamDecoder::report_gap(uint32_t cpu, uint64_t count, Gap::Cause cause) {
    if (count == 0)
        return;
    const uint64_t first = accounts_[cpu].tally.next;
    accounts_[cpu].tally.next += count;
    summary_.lost += count;
    missing_ += cause == Gap::Cause::damage ? count : 0;
    consumer_.on_gap({cpu, first, count, cause});
}

void StreamDecoder::advance_horizon(uint64_t horizon) {
    if (horizon > horizon_) {
        horizon_ = horizon;
        consumer_.on_horizon(horizon);
    }
}

bool StreamDecoder::is_continued_by(uint32_t tag, const ktr::Status& status) const {
    bool goes_on =
        tag == tag_ && end_.ending == ktr::Ending::closed && status.cpus == accounts_.size();
    for (uint32_t cpu = 0; goes_on && cpu < status.cpus; cpu++)
        goes_on = status.tallies[cpu].next >= accounts_[cpu].tally.next;
    return goes_on;
}

void StreamDecoder::end() {
    if (!std::exchange(ended_, true))
        consumer_.on_boot_end(end_);
}

} // namespace trace
