#include "host-tools/export/scene.h"

#include <fmt/core.h>

#include "host-tools/trace/arguments.h"
#include "host-tools/trace/error.h"

namespace exports {
namespace {

using analysis::Action;

// How the kernel names its idle threads, before the CPU's number.
constexpr std::string_view IDLE_PREFIX = "idle/";

// A switch between one of these and the idle thread is not logged: see docs/events.md.
bool is_untraced(std::string_view thread) {
    return thread == "ktr-drain" || thread == "serial";
}

uint32_t thread_of(const trace::Event& event) {
    return event.thread != nullptr ? event.thread->id : 0;
}

Span span_over(const analysis::Interval& interval, SpanKind kind, std::string_view label) {
    return {.kind = kind,
            .start = interval.start,
            .end = interval.end,
            .cpu = interval.began.cpu,
            .thread = thread_of(interval.began),
            .label = label,
            .first = &interval.began,
            .last = interval.ended ? &*interval.ended : nullptr,
            .end_unknown = interval.cut != analysis::Cut::none,
            .never_ended = interval.cut == analysis::Cut::trace_end};
}

Span span_between(const trace::Event& first, const trace::Event& last, SpanKind kind) {
    return {.kind = kind,
            .start = first.timestamp,
            .end = last.timestamp,
            .cpu = first.cpu,
            .first = &first,
            .last = &last};
}

SpanKind kind_of(const analysis::StateSpan& state, bool idle) {
    if (state.state == analysis::ThreadState::running)
        return idle ? SpanKind::idle : SpanKind::running;
    if (state.state == analysis::ThreadState::runnable)
        return SpanKind::runnable;
    return state.for_lock ? SpanKind::blocked : SpanKind::sleeping;
}

struct TrackerHolder {
    analysis::Tracker tracker;
};

// The tracker is in a base class so that it is made before the StepReader that refers to it.
class SceneFeeder final : private TrackerHolder, public analysis::StepReader {
public:
    explicit SceneFeeder(std::unique_ptr<Scene> scene)
        : StepReader(tracker), scene_(std::move(scene)) {
        tracker.add(*scene_);
    }

    void on_finish() override { scene_->finish(); }

private:
    std::unique_ptr<Scene> scene_;
};

} // namespace

std::unique_ptr<trace::Consumer> consumer_for(std::unique_ptr<Scene> scene) {
    return std::make_unique<SceneFeeder>(std::move(scene));
}

uint64_t clock_rate(const trace::Boot& boot) {
    if (boot.timestamp_hz == 0)
        throw trace::Error{"the capture does not give the TSC's rate, which this format needs"};
    return boot.timestamp_hz;
}

std::string source_of(const trace::Site& site) {
    return fmt::format("{}:{}", site.file, site.line);
}

std::string_view text_of(const trace::Caller* caller) {
    return caller != nullptr ? std::string_view{caller->text} : "-";
}

std::string_view Scene::thread_name(uint32_t id) const {
    const auto found = thread_names_.find(id);
    return found != thread_names_.end() ? std::string_view{found->second} : UNNAMED;
}

bool Scene::is_idle(uint32_t thread) const {
    return thread_name(thread).starts_with(IDLE_PREFIX);
}

std::string Scene::thread_title(uint32_t id) const {
    return fmt::format("{} #{}", thread_name(id), id);
}

void Scene::on_boot(const trace::Boot& boot) {
    boot_ = boot;
    boot_.timestamp_hz = clock_rate(boot);
    switches_traced_ = true;
    first_time_.reset();
    last_time_ = 0;
    lost_events_ = 0;
    cpus_.assign(boot.cpus, {});
    thread_names_.clear();
    zone_items_.clear();
    begin_boot();
}

void Scene::on_step(const analysis::Step& step) {
    const trace::Event& event = *step.event;
    first_time_ = first_time_.value_or(event.timestamp);
    last_time_ = std::max(last_time_, event.timestamp);
    learn_names(step);
    if (wants(event))
        add_event(step);
    end_loss(event.cpu, event.timestamp);
    cpus_.at(event.cpu).last_time = event.timestamp;
    follow_interrupts(step);
    calls_.follow(event);
    if (!switches_traced_)
        follow_thread(event);
    count(event);
}

void Scene::learn_names(const analysis::Step& step) {
    if (step.event->thread != nullptr)
        thread_names_[step.thread()] = step.event->thread->name;
    if (step.action != Action::create)
        return;
    if (const auto name = trace::find_argument(*step.event, "NAME"); name && name->is_text())
        thread_names_.try_emplace(step.other_thread, name->text());
}

void Scene::offer(const Span& span) {
    if (wants(*span.first) || (span.last != nullptr && wants(*span.last)))
        add_span(span);
}

void Scene::on_hold(const analysis::Hold& hold) {
    Span span = span_over(hold, hold.shared ? SpanKind::shared : SpanKind::hold, hold.lock.name);
    span.lock = &hold.lock;
    offer(span);
}

void Scene::on_wait(const analysis::Wait& wait) {
    Span span = span_over(wait, SpanKind::wait, wait.lock.name);
    span.lock = &wait.lock;
    span.wait = &wait;
    offer(span);
}

void Scene::on_state(const analysis::StateSpan& state) {
    const bool idle = is_idle(state.thread);
    Span span = span_over(state, kind_of(state, idle), state.reason);
    // An idle thread is ready whenever it is not running, and waits for nothing.
    if (idle && span.kind == SpanKind::runnable)
        return;
    if (is_untraced(thread_name(state.thread))) {
        if (state.state == analysis::ThreadState::sleeping)
            return; // it may have run meanwhile
        if (span.kind == SpanKind::running)
            span.label = "or idle";
    }
    span.cpu = state.cpu;
    span.thread = state.thread;
    span.woken = span.kind == SpanKind::runnable && (span.label == "wakeup" || span.label == "new");
    span.start_unknown = span.occupies_cpu() && state.began.site->type->name != "sched_switch";
    offer(span);
}

void Scene::follow_interrupts(const analysis::Step& step) {
    std::optional<trace::Event>& entered = cpus_[step.event->cpu].interrupt;
    if (step.action == Action::interrupt_enter) {
        entered = *step.event;
    } else if (step.action == Action::interrupt_exit && entered) {
        const auto name = trace::find_argument(*entered, "NAME");
        const std::string label = name ? name->text() : "";
        Span span = span_between(*entered, *step.event, SpanKind::interrupt);
        span.label = label;
        offer(span);
        entered.reset();
    }
}

void Scene::follow_thread(const trace::Event& event) {
    Cpu& cpu = cpus_[event.cpu];
    if (cpu.first_seen && thread_of(*cpu.first_seen) != thread_of(event))
        end_seen(cpu);
    if (!cpu.first_seen && event.thread != nullptr)
        cpu.first_seen = event;
    cpu.last_seen = event;
}

void Scene::end_seen(Cpu& cpu) {
    if (!cpu.first_seen)
        return;
    Span span = span_between(*cpu.first_seen, cpu.last_seen, SpanKind::seen);
    span.thread = thread_of(*cpu.first_seen);
    offer(span);
    cpu.first_seen.reset();
}

// The trace does not say how many items a zone had out to begin with, so the counter is a balance.
void Scene::count(const trace::Event& event) {
    const std::string_view id = event.site->type->name;
    if (id == "zone_alloc" || id == "zone_free") {
        const auto zone = trace::find_argument(event, "ZONE");
        if (!zone)
            return;
        const std::string name = zone->is_text() ? zone->text() : std::string{zone->name()};
        const int64_t items = zone_items_[name] += id == "zone_alloc" ? 1 : -1;
        if (wants(event))
            add_sample(fmt::format("zone {}: allocs - frees", name), items, event);
    } else if (id == "sched_priority" && wants(event)) {
        const auto thread = trace::find_argument(event, "TD");
        const auto priority = trace::find_argument(event, "PRIO");
        if (thread && priority)
            add_sample(thread_title(thread->thread_id()) + ": priority",
                       static_cast<int64_t>(priority->integer()), event);
    }
}

void Scene::on_gap(const trace::Gap& gap) {
    Cpu& cpu = cpus_.at(gap.cpu);
    cpu.lost += gap.count;
    lost_events_ += gap.count;
    cpu.interrupt.reset();
    calls_.forget(gap.cpu, cpu.last_time.value_or(0));
    end_seen(cpu);
}

void Scene::end_loss(uint32_t number, uint64_t time) {
    Cpu& cpu = cpus_.at(number);
    if (cpu.lost == 0)
        return;
    const std::string label = fmt::format("{} event{} lost", cpu.lost, cpu.lost == 1 ? "" : "s");
    cpu.lost = 0;
    add_span({.kind = SpanKind::lost,
              .start = cpu.last_time.value_or(first_time()),
              .end = time,
              .cpu = number,
              .label = label});
}

void Scene::on_sight(const analysis::Sight& sight) {
    switches_traced_ = sight.may_see(analysis::Topic::scheduling);
    for (Cpu& cpu : cpus_) {
        cpu.interrupt.reset();
        if (switches_traced_)
            end_seen(cpu);
    }
}

void Scene::on_boot_end(const trace::BootEnd& /*end*/) {
    calls_.end_boot(last_time_);
    for (uint32_t number = 0; number < cpus_.size(); number++) {
        end_seen(cpus_[number]);
        end_loss(number, last_time_);
    }
}

} // namespace exports
