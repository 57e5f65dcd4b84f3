// Decodes the frames of one boot, given in order, and keeps the accounts: it knows the index of
// each CPU's next event, so every tally that runs ahead of that becomes a Gap.
#pragma once

#include "host-tools/trace/frame_scanner.h"
#include "host-tools/trace/reader.h"
#include "host-tools/trace/resolver.h"
#include "ktr/wire/event_decoder.h"

namespace trace {

class StreamDecoder {
public:
    // Calls on_boot(). `late` says that the capture began after the stream.
    StreamDecoder(Resolver& resolver, Consumer& consumer, Summary& summary, uint32_t tag,
                  const ktr::Status& status, bool late);

    // False if the frame makes no sense for this kernel. Nothing of it is passed on then.
    [[nodiscard]] bool decode(const Frame& frame);

    // Whether a new stream is this boot's, whose output was closed and has been opened again.
    bool is_continued_by(uint32_t tag, const ktr::Status& status) const;
    // Takes over the accounts, if `earlier` has read the first part of the same stream.
    void carry_on_from(const StreamDecoder& earlier) {
        if (earlier.tag_ == tag_ && earlier.accounts_.size() == accounts_.size())
            accounts_ = earlier.accounts_;
    }

    // Whether the kernel has said that it is stopping.
    bool is_over() const {
        return end_.ending != ktr::Ending::none && end_.ending != ktr::Ending::closed;
    }
    // Events that went missing on the way.
    uint64_t missing() const { return missing_; }

    // Calls on_boot_end(), unless that has been done.
    void end();

private:
    struct Account {
        ktr::Tally tally{};
        Gap::Cause cause_of_loss;
    };

    bool decode_status(const Frame& frame);
    bool decode_switches(const Frame& frame);
    bool decode_commands(const Frame& frame);
    template <typename Word>
    bool decode_events(const Frame& frame, ktr::EventDecoder<Word>& decoder);
    void account_for(uint32_t cpu, ktr::Tally tally);
    void report_gap(uint32_t cpu, uint64_t count, Gap::Cause cause);
    void advance_horizon(uint64_t horizon);

    Resolver& resolver_;
    Consumer& consumer_;
    Summary& summary_;
    uint32_t tag_;
    std::vector<Account> accounts_;
    BootEnd end_{ktr::Ending::none, false};
    bool ended_ = false;
    uint64_t missing_ = 0;
    uint64_t horizon_ = 0;
    uint32_t generation_ = 0;

    std::vector<Event> events_;
    ktr::EventDecoder<uint32_t> decoder32_;
    ktr::EventDecoder<uint64_t> decoder64_;
};

} // namespace trace
