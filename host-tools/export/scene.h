// What every picture of a trace shows, whichever tool draws it: events, spans of time and counters.
// A Scene takes the holds, waits and thread states from a Tracker, adds calls, interrupts and
// losses, and hands them to the export that derives from it. A span is handed over when it ends.
#pragma once

#include <unordered_map>

#include "host-tools/analysis/step_reader.h"
#include "host-tools/export/calls.h"
#include "host-tools/export/exports.h"

namespace exports {

class Scene : public analysis::Observer {
public:
    explicit Scene(Wanted wanted) : wanted_(std::move(wanted)) {}

    // After the last boot.
    virtual void finish() {}

protected:
    virtual void begin_boot() = 0;
    virtual void add_event(const analysis::Step& step) = 0;
    virtual void add_span(const Span& span) = 0;
    // A counter's name is "SUBJECT: WHAT IT COUNTS".
    virtual void add_sample(const std::string& counter, int64_t value, const trace::Event& at) = 0;

    const trace::Boot& boot() const { return boot_; }
    // Of this boot's events so far.
    uint64_t first_time() const { return first_time_.value_or(0); }
    uint64_t last_time() const { return last_time_; }
    uint64_t lost_events() const { return lost_events_; }
    // Its latest name, or UNNAMED if the trace has given none.
    std::string_view thread_name(uint32_t id) const;
    bool is_idle(uint32_t thread) const;
    // With its id, since threads may share a name.
    std::string thread_title(uint32_t id) const;

private:
    struct Cpu {
        std::optional<uint64_t> last_time;
        uint64_t lost = 0; // since then
        std::optional<trace::Event> interrupt;
        std::optional<trace::Event> first_seen;
        trace::Event last_seen{};
    };

    void on_boot(const trace::Boot& boot) final;
    void on_step(const analysis::Step& step) final;
    void on_hold(const analysis::Hold& hold) final;
    void on_wait(const analysis::Wait& wait) final;
    void on_state(const analysis::StateSpan& state) final;
    void on_gap(const trace::Gap& gap) final;
    void on_sight(const analysis::Sight& sight) final;
    void on_boot_end(const trace::BootEnd& end) final;

    bool wants(const trace::Event& event) const { return !wanted_ || wanted_(event); }
    void offer(const Span& span);
    void learn_names(const analysis::Step& step);
    void follow_interrupts(const analysis::Step& step);
    void follow_thread(const trace::Event& event);
    void count(const trace::Event& event);
    void end_seen(Cpu& cpu);
    void end_loss(uint32_t number, uint64_t time);

    Wanted wanted_;
    trace::Boot boot_{};
    bool switches_traced_ = true;
    std::optional<uint64_t> first_time_;
    uint64_t last_time_ = 0;
    uint64_t lost_events_ = 0;
    std::vector<Cpu> cpus_;
    Calls calls_{[this](const Span& span) { offer(span); }};
    std::unordered_map<uint32_t, std::string> thread_names_;
    std::unordered_map<std::string, int64_t> zone_items_;
};

// The Consumer that feeds a scene.
std::unique_ptr<trace::Consumer> consumer_for(std::unique_ptr<Scene> scene);

// Throws if the boot does not give its TSC's rate, without which there are no times to show.
uint64_t clock_rate(const trace::Boot& boot);
// "kernel/mm/zone.cpp:52".
std::string source_of(const trace::Site& site);
// "zfree+33", or "-".
std::string_view text_of(const trace::Caller* caller);

} // namespace exports
