// Passes on only the events that the filters ask for. A gap may have held any event, so it always
// passes, unless it is another CPU's.
#pragma once

#include <set>
#include <unordered_map>

#include "host-tools/ktrdump/options.h"
#include "host-tools/trace/event.h"

namespace ktrdump {

bool matches_any(const std::vector<std::string>& globs, const std::string& name);

class Filter : public trace::Relay {
public:
    Filter(Filters filters, Consumer& next) : Relay(next), filters_(std::move(filters)) {}

    // Throws if a glob matches none of the first boot's events.
    void on_boot(const trace::Boot& boot) override;
    void on_event(const trace::Event& event) override;
    void on_gap(const trace::Gap& gap) override;
    void on_switches(const ktr::Switches& switches) override;
    // Throws if no boot had a CPU that was asked for. Says so if no event passed.
    void on_finish() override;

protected:
    // It must be asked about each boot's first event before any other.
    bool wants(const trace::Event& event);

private:
    bool wants_cpu(uint32_t cpu) const;
    bool wants_time(uint64_t timestamp) const;
    bool wants_thread(const trace::Thread* thread);
    bool wants_caller(const trace::Caller* caller);
    std::string why_none_passed() const;
    uint64_t ticks_of(const Moment& moment) const;

    Filters filters_;
    uint64_t timestamp_hz_ = 0;
    uint32_t most_cpus_ = 0;
    std::optional<uint64_t> first_time_;
    std::vector<bool> wanted_types_;
    std::unordered_map<const void*, bool> verdicts_; // on threads and callers
    std::set<std::string> threads_seen_;
    bool any_passed_ = false;
    std::optional<bool> any_was_on_; // of the wanted types, once the trace has said
};

} // namespace ktrdump
