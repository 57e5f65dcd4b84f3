#include "host-tools/explore/judge.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host-tools/analysis/analyzer.h"
#include "host-tools/analysis/step_meaning.h"
#include "host-tools/trace/error.h"

namespace exploration {
namespace {

// Both kernels lie at a multiple of 1 GiB plus their physical address.
constexpr uint64_t IMAGE_ADDRESS_BITS = (1 << 30) - 1;

} // namespace

// One pass over the rings of a kernel with this size of word. Only one CPU runs in each step, so
// the steps give the order of the events, and their places in that order serve as their times.
template <typename Word>
class Judge::Reader {
public:
    explicit Reader(Judge& judge)
        : judge_(judge), kernel_(judge.resolver_.kernel()),
          state_(*at<State>(kernel_.contents().state_address & IMAGE_ADDRESS_BITS, 1)),
          meanings_(analysis::meanings_in(kernel_)), next_(judge.first_events_) {}

    std::vector<uint32_t> events_logged() const {
        std::vector<uint32_t> counts;
        for (const Ring& ring :
             std::span{state_.rings}.first(std::min(state_.cpus, ktr::MAX_RINGS)))
            counts.push_back(static_cast<uint32_t>(ring.finished));
        return counts;
    }

    bool read() {
        const std::vector<Step>& steps = judge_.execution_.steps;
        // A step's events end where those of the next step on its CPU begin.
        std::vector<uint32_t> ends_by_cpu = events_logged();
        std::vector<uint32_t> ends(steps.size());
        for (size_t step = steps.size(); step-- > 0;) {
            if (steps[step].cpu >= ends_by_cpu.size() || steps[step].actor >= MOST_ACTORS)
                return false;
            ends[step] = std::exchange(ends_by_cpu[steps[step].cpu], steps[step].first_event);
        }
        if (ends_by_cpu.size() != next_.size())
            return false;

        analysis::Analyzer analyzer{analysis::Analyzer::Purpose::findings};
        begin_boot(analyzer.consumer());
        judge_.footprints_.begin(judge_.execution_);
        judge_.step_times_.clear();
        bool is_whole = read_events(0, ends_by_cpu[0], analyzer.tracker());
        for (size_t step = 0; step < steps.size() && is_whole; step++) {
            judge_.footprints_.begin_step();
            judge_.step_times_.push_back(event_.timestamp + 1);
            is_whole = read_events(steps[step].cpu, ends[step], analyzer.tracker());
        }
        judge_.footprints_.finish();
        end_boot(analyzer.consumer());
        analysis::Report report = analyzer.report();
        judge_.findings_ = std::move(report.findings);
        judge_.remarks_ = std::move(report.remarks);
        return is_whole;
    }

private:
    using Ring = ktr::RingRecord<Word>;
    using State = ktr::StateRecord<Ring>;
    using Entry = ktr::EntryRecord<Word>;

    template <typename T>
    const T* at(uint64_t address, uint64_t count) const {
        const bool fits = address < judge_.memory_.size() && address % alignof(T) == 0 &&
                          count <= (judge_.memory_.size() - address) / sizeof(T);
        return fits ? reinterpret_cast<const T*>(judge_.memory_.data() + address) : nullptr;
    }

    void begin_boot(trace::Consumer& consumer) const {
        consumer.on_boot(
            {0, &kernel_, sizeof(Word), static_cast<uint32_t>(next_.size()), state_.timestamp_hz});
        ktr::Switches switches = state_.switches[state_.generation % ktr::SWITCH_HISTORY];
        switches.since = 0;
        consumer.on_switches(switches);
    }

    void end_boot(trace::Consumer& consumer) const {
        const Outcome& outcome = judge_.execution_.outcome;
        if (outcome.ending != Ending::crashed)
            return consumer.on_boot_end({ktr::Ending::power_off, false});
        // The stacks are left for the replay.
        const std::string heading{outcome.report, strnlen(outcome.report, sizeof outcome.report)};
        consumer.on_console(heading + "\ncpu 0, thread -:\n");
        consumer.on_boot_end({ktr::Ending::panic, true});
    }

    const trace::Thread* thread_of(uint32_t serial) {
        const auto [entry, is_new] = threads_.try_emplace(serial);
        const ktr::Label& label = state_.labels[serial % ktr::MAX_LABELS];
        if (is_new && label.serial == serial)
            entry->second = judge_.resolver_.thread(label);
        return entry->second;
    }

    bool read_events(uint32_t cpu, uint32_t end, analysis::Tracker& tracker) {
        // The rings lie in the direct map, which starts at 3 GiB or at half of all addresses.
        constexpr uint64_t DIRECT_MAP_BITS =
            sizeof(Word) == 4 ? IMAGE_ADDRESS_BITS : (1ULL << 47) - 1;
        const Ring& ring = state_.rings[cpu];
        const Entry* entries = at<Entry>(ring.entries & DIRECT_MAP_BITS, uint64_t{ring.mask} + 1);
        if (entries == nullptr || static_cast<uint32_t>(ring.finished) - next_[cpu] > ring.mask ||
            end - next_[cpu] > ring.mask)
            return false;

        const auto first_site = static_cast<uint32_t>(kernel_.contents().sites_address);
        event_.cpu = cpu;
        for (uint32_t& index = next_[cpu]; index != end; index++) {
            const Entry& entry = entries[index & ring.mask];
            const uint32_t site = entry.site_number(first_site);
            if (!judge_.resolver_.has_site(site, entry.word_count()))
                return false;
            if (entry.label != label_)
                event_.thread = thread_of(label_ = entry.label);
            event_.index = index;
            event_.timestamp++;
            judge_.resolver_.set_path(event_, site, entry.caller1, entry.caller2);
            std::copy_n(entry.words, Entry::WORDS, event_.words.begin());
            const analysis::Step step = meanings_[event_.site->type->number].step_of(event_);
            if (judge_.footprints_.add(step))
                tracker.step(step);
        }
        return true;
    }

    Judge& judge_;
    const trace::KernelImage& kernel_;
    const State& state_;
    const std::vector<analysis::Meaning>& meanings_;
    std::vector<uint32_t> next_; // each CPU's first unread event
    std::unordered_map<uint32_t, const trace::Thread*> threads_;
    uint32_t label_ = 0;
    trace::Event event_{};
};

Judge::Judge(std::shared_ptr<const trace::KernelImage> kernel, std::span<const char> memory)
    : resolver_(std::move(kernel)), memory_(memory) {
    first_events_ = resolver_.kernel().word_bytes() == sizeof(uint32_t)
                        ? Reader<uint32_t>{*this}.events_logged()
                        : Reader<uint64_t>{*this}.events_logged();
}

bool Judge::read(const Mailbox& mailbox) {
    execution_.outcome = mailbox.outcome;
    execution_.steps.assign(mailbox.steps,
                            mailbox.steps + std::min(mailbox.outcome.step_count, MOST_STEPS));
    const Chances& chances = mailbox.chances;
    execution_.chances.assign(chances.met, chances.met + std::min(chances.met_count, MOST_CHANCES));
    execution_.has_more_chances = chances.met_count > MOST_CHANCES;
    // A stuck run has ended only because nobody could go on.
    const std::string_view report{mailbox.outcome.report, sizeof mailbox.outcome.report};
    execution_.is_cut_short =
        !execution_.steps.empty() &&
        (mailbox.outcome.ending == Ending::crashed
             ? !report.starts_with("stuck")
             : mailbox.outcome.ending == Ending::too_many_steps ||
                   (mailbox.outcome.has_failed != 0 && mailbox.outcome.threads_left != 0));
    return resolver_.kernel().word_bytes() == sizeof(uint32_t) ? Reader<uint32_t>{*this}.read()
                                                               : Reader<uint64_t>{*this}.read();
}

size_t Judge::steps_to(const analysis::Finding& finding) const {
    const auto after = std::ranges::upper_bound(step_times_, finding.time());
    return static_cast<size_t>(after - step_times_.begin());
}

} // namespace exploration
