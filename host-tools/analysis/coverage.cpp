// What a trace cannot tell, and why: lost events, events that were off, and a missing end.
#include <algorithm>

#include <fmt/core.h>

#include "host-tools/analysis/findings.h"
#include "host-tools/analysis/step_meaning.h"

namespace analysis {
namespace {

struct Class {
    Topic topic;
    std::string_view group;
    std::string_view subject; // what is unknown without it
    bool of_locks = false;
    bool optional = false; // a kernel without it has nothing to hide
};

const std::vector<Class>& classes() {
    static const std::vector<Class> ALL = [] {
        std::vector<Class> all;
        for (const LockKind kind : ktr::LOCK_KINDS) {
            const ktr::LockTraits& traits = traits_of(kind);
            if (std::ranges::count(all, topic_of(kind), &Class::topic) == 0)
                all.push_back({topic_of(kind), traits.events->group, traits.events->subject, true,
                               traits.declared()});
        }
        all.push_back({Topic::scheduling, "sched", "the order among threads"});
        all.push_back({Topic::variables, "test", "marked variables"});
        all.push_back(
            {Topic::checked_code, "check_*, intr_* and ipi", "checked code", false, true});
        return all;
    }();
    return ALL;
}

// A stretch of a boot under one set of switches.
struct Period {
    Sight sight;
    uint64_t events = 0;
};

struct Loss {
    uint64_t events = 0;
    std::vector<uint32_t> cpus;
};

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string cpus_of(const Loss& loss) {
    std::vector<std::string> numbers;
    numbers.reserve(loss.cpus.size());
    for (const uint32_t cpu : loss.cpus)
        numbers.push_back(std::to_string(cpu));
    return (numbers.size() == 1 ? "CPU " : "CPUs ") + listed(numbers);
}

bool turns_any_off(const Sight& before, const Sight& after) {
    return std::ranges::any_of(classes(), [&](const Class& one) {
        return before.sees(one.topic) && !after.sees(one.topic);
    });
}

class Coverage : public Check {
public:
    using Check::Check;

    void on_boot(const trace::Boot& /*boot*/) override {
        if (++report().boots == 2)
            name_first_boot();
        periods_ = {{}};
        losses_.clear();
        switches_known_ = false;
        switches_missed_ = false;
        anonymous_ = 0;
        unknown_locks_ = 0;
        untimed_ = 0;
    }

    void on_step(const Step& step) override {
        report().events++;
        periods_.back().events++;
        if (step.thread() == 0 && step.action != Action::none)
            anonymous_++;
        if (step.action == Action::unknown_lock)
            unknown_locks_++;
    }

    void on_hold(const Hold& hold) override {
        if (hold.cut != Cut::none || (!hold.let_go && !hold.acquired))
            untimed_++;
    }

    void on_wait(const Wait& wait) override {
        if (wait.cut != Cut::none)
            untimed_++;
    }

    void on_gap(const trace::Gap& gap) override {
        Loss& loss = losses_[gap.cause];
        loss.events += gap.count;
        const auto place = std::lower_bound(loss.cpus.begin(), loss.cpus.end(), gap.cpu);
        if (place == loss.cpus.end() || *place != gap.cpu)
            loss.cpus.insert(place, gap.cpu);
    }

    void on_blackout(const Blackout& blackout) override {
        switches_missed_ = switches_missed_ || (!blackout.cpu && switches_known_);
    }

    // No trace shows what came before it, so events that are turned on before the first is logged
    // are as good as on from the start.
    void on_sight(const Sight& sight) override {
        if (sight.run_over)
            return;
        switches_known_ = true;
        Period& first = periods_.front();
        if (periods_.size() == 1 && first.events == 0 && !turns_any_off(first.sight, sight))
            first.sight = sight;
        else
            periods_.push_back({sight});
    }

    void on_boot_end(const trace::BootEnd& end) override {
        for (const auto& [cause, loss] : losses_)
            note_for_both(describe_loss(cause, loss));
        if (anonymous_ != 0)
            note_for_both(fmt::format("The thread of {} is unknown, which counts as a gap.",
                                      counted(anonymous_, "event")));
        if (unknown_locks_ != 0)
            note_for_both(fmt::format("This ktrdump does not know the kind of lock in {}, which "
                                      "counts as a gap.",
                                      counted(unknown_locks_, "event")));
        if (switches_missed_)
            note_for_both("The trace misses a change to which events were on.");
        if (end.ending == ktr::Ending::none)
            note_for_both("The capture stops before the kernel did: later events are unknown.");
        if (const Crash* crash = report().crash_of(tracker().boot().number))
            note(report().check_notes,
                 fmt::format(
                     "The run is unfinished, since {}. `ktrdump --console` shows its report.",
                     crash->outcome()));
        else if (end.ending == ktr::Ending::panic)
            note(report().check_notes, "The run is unfinished, since the kernel panicked.");
        if (end.ending == ktr::Ending::closed)
            note_for_both("The trace is from a core, or ends with a change of `ktr output`: later "
                          "events are unknown.");

        note_switches(report().lock_notes, true);
        note_switches(report().check_notes, false);
        if (untimed_ != 0)
            note(report().lock_notes,
                 fmt::format("The times leave out {} with no start or no end in the trace.",
                             untimed_ == 1 ? "1 hold or wait"
                                           : std::to_string(untimed_) + " holds or waits"));
    }

private:
    static std::string describe_loss(trace::Gap::Cause cause, const Loss& loss) {
        const std::string events = counted(loss.events, "event") + " of " + cpus_of(loss);
        if (cause == trace::Gap::Cause::late_start)
            return "The capture starts late, after " + events +
                   ". What those did, and which locks they left held, is unknown.";
        const std::string loss_text = cause == trace::Gap::Cause::dropped
                                          ? "The kernel did not send " + events +
                                                " here (a full ring or another `ktr output`)"
                                          : "Damage cost " + events;
        return loss_text + ". What those did is unknown, and nothing is followed across a gap.";
    }

    bool is_in_kernel(Topic topic) const {
        return std::ranges::any_of(
                   meanings_in(*tracker().boot().kernel),
                   [&](const Meaning& meaning) { return meaning.topic == topic; }) &&
               // Of the programs in /bin, none takes a lock that is worth a note.
               (topic != topic_of(LockKind::pthread_mutex) ||
                !tracker().boot().kernel->contents().programs.empty());
    }

    // When a topic could not be seen, or nothing if it always could.
    std::string blind_time(Topic topic) const {
        using State = Sight::State;
        const auto sees = [&](const Period& period) { return period.sight.sees(topic); };
        const auto any_is = [&](State state) {
            return std::any_of(periods_.begin(), periods_.end(),
                               [&](const Period& period) { return period.sight[topic] == state; });
        };
        if (any_is(State::compiled_out))
            return "not in this kernel";
        const std::string state = any_is(State::unknown)     ? "not known to be on"
                                  : any_is(State::partly_on) ? "not all on"
                                                             : "off";
        const auto first_seen = std::find_if(periods_.begin(), periods_.end(), sees);
        if (first_seen == periods_.end())
            return state + " throughout";

        uint64_t unseen = 0;
        for (const Period& period : periods_)
            unseen += sees(period) ? 0 : period.events;
        if (!std::all_of(first_seen, periods_.end(), sees))
            return state + " for part of the run";
        if (first_seen == periods_.begin())
            return {};
        return state + (unseen == 0 ? " for part of the run"
                                    : " for the first " + counted(unseen, "event"));
    }

    // Topics that were unseen at the same times share a note.
    void note_switches(std::vector<std::string>& notes, bool only_locks) const {
        std::map<std::string, std::pair<std::vector<std::string>, std::vector<std::string>>> groups;
        for (const Class& one : classes()) {
            if ((only_locks && !one.of_locks) || (one.optional && !is_in_kernel(one.topic)))
                continue;
            const std::string when = blind_time(one.topic);
            if (when.empty())
                continue;
            groups[when].first.push_back(std::string{one.group} + "_*");
            groups[when].second.emplace_back(one.subject);
        }
        for (const auto& [when, group] : groups)
            note(notes,
                 fmt::format("{} {} {}, which hides {}.", listed(group.first),
                             group.first.size() == 1 ? "was" : "were", when, listed(group.second)));
    }

    void note(std::vector<std::string>& notes, const std::string& text) const {
        const uint32_t boot = report().boots;
        notes.push_back(boot == 1 ? text : fmt::format("Boot {}: {}", boot, text));
    }

    void name_first_boot() const {
        for (std::vector<std::string>* notes : {&report().lock_notes, &report().check_notes}) {
            for (std::string& text : *notes)
                text.insert(0, "Boot 1: ");
        }
    }

    void note_for_both(const std::string& text) const {
        note(report().lock_notes, text);
        note(report().check_notes, text);
    }

    std::vector<Period> periods_{1};
    std::map<trace::Gap::Cause, Loss> losses_;
    bool switches_known_ = false;
    bool switches_missed_ = false;
    uint64_t anonymous_ = 0;
    uint64_t unknown_locks_ = 0;
    uint64_t untimed_ = 0;
};

} // namespace

std::unique_ptr<Check> check_coverage(Tracker& tracker, Report& report) {
    return std::make_unique<Coverage>(tracker, report);
}

} // namespace analysis
