#include "host-tools/ktrdump/filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "host-tools/ktrdump/notices.h"
#include "host-tools/trace/arguments.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/kernel_image.h"

namespace ktrdump {
namespace {

// A name such as operator[] is no glob for itself, so it is compared too.
bool matches(const std::string& glob, const std::string& name) {
    return glob == name || fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

void check_event_globs(const std::vector<std::string>& globs, const trace::KernelImage& kernel) {
    std::set<std::string> names;
    for (const trace::EventType& type : kernel.event_types())
        names.insert(type.name);
    for (const std::string& glob : globs) {
        if (std::ranges::any_of(names,
                                [&](const std::string& name) { return matches(glob, name); }))
            continue;
        std::string message = "no event matches '" + glob + "'. The kernel has:";
        for (const std::string& name : names)
            message += " " + name;
        throw trace::Error(message);
    }
}

} // namespace

bool matches_any(const std::vector<std::string>& globs, const std::string& name) {
    return std::ranges::any_of(globs, [&](const std::string& glob) { return matches(glob, name); });
}

void Filter::on_boot(const trace::Boot& boot) {
    if (boot.number == 0)
        check_event_globs(filters_.events, *boot.kernel);
    wanted_types_.clear();
    for (const trace::EventType& type : boot.kernel->event_types())
        wanted_types_.push_back(filters_.events.empty() || matches_any(filters_.events, type.name));
    timestamp_hz_ = boot.timestamp_hz;
    most_cpus_ = std::max(most_cpus_, boot.cpus);
    first_time_.reset();
    Relay::on_boot(boot);
}

bool Filter::wants(const trace::Event& event) {
    if (!first_time_)
        first_time_ = event.timestamp;
    // The thread comes first, so that every thread is seen.
    const bool passes =
        (filters_.threads.empty() || wants_thread(event.thread)) &&
        wanted_types_[event.site->type->number] && wants_cpu(event.cpu) &&
        wants_time(event.timestamp) &&
        (filters_.callers.empty() || wants_caller(event.caller1) || wants_caller(event.caller2));
    any_passed_ = any_passed_ || passes;
    return passes;
}

void Filter::on_event(const trace::Event& event) {
    if (wants(event))
        Relay::on_event(event);
}

void Filter::on_gap(const trace::Gap& gap) {
    if (wants_cpu(gap.cpu))
        Relay::on_gap(gap);
}

void Filter::on_switches(const ktr::Switches& switches) {
    bool any_on = any_was_on_.value_or(false);
    for (uint32_t type = 0; type < switches.event_count; type++)
        any_on = any_on || (wanted_types_.at(type) && switches.is_on(type));
    any_was_on_ = any_on;
    Relay::on_switches(switches);
}

void Filter::on_finish() {
    for (const uint32_t cpu : filters_.cpus) {
        if (cpu >= most_cpus_) {
            throw trace::Error("the trace has no CPU " + std::to_string(cpu) + ", only 0 to " +
                               std::to_string(most_cpus_ - 1));
        }
    }
    Relay::on_finish();
    if (filters_.any() && !any_passed_)
        say("ktrdump", why_none_passed());
}

std::string Filter::why_none_passed() const {
    constexpr size_t LONGEST_LIST = 500;
    if (any_was_on_ == false)
        return "no event passes the filters: those events were off. `ktr enable` turns them on";
    std::string names;
    for (const std::string& name : threads_seen_) {
        if (matches_any(filters_.threads, name)) {
            names.clear();
            break;
        }
        names += " " + name;
    }
    if (names.size() > LONGEST_LIST)
        names.replace(LONGEST_LIST, std::string::npos, "...");
    return "no event passes the filters" + (names.empty() ? "" : ". The threads are:" + names);
}

bool Filter::wants_cpu(uint32_t cpu) const {
    return filters_.cpus.empty() || std::ranges::count(filters_.cpus, cpu) != 0;
}

uint64_t Filter::ticks_of(const Moment& moment) const {
    constexpr double NEVER = 9e18; // just below 2^63
    if (!moment.seconds)
        return moment.ticks;
    const double ticks = *moment.seconds * static_cast<double>(timestamp_hz_);
    return first_time_.value_or(0) + static_cast<uint64_t>(std::llround(std::min(ticks, NEVER)));
}

bool Filter::wants_time(uint64_t timestamp) const {
    return (!filters_.since || timestamp >= ticks_of(*filters_.since)) &&
           (!filters_.until || timestamp <= ticks_of(*filters_.until));
}

bool Filter::wants_thread(const trace::Thread* thread) {
    const auto [entry, added] = verdicts_.try_emplace(thread, false);
    if (added && thread != nullptr) {
        entry->second = matches_any(filters_.threads, thread->name);
        threads_seen_.insert(thread->name);
    }
    return entry->second;
}

bool Filter::wants_caller(const trace::Caller* caller) {
    const auto [entry, added] = verdicts_.try_emplace(caller, false);
    if (added && caller != nullptr) {
        entry->second = matches_any(filters_.callers, caller->function) ||
                        matches_any(filters_.callers, caller->text) ||
                        matches_any(filters_.callers, trace::address_text(caller->pc));
    }
    return entry->second;
}

} // namespace ktrdump
