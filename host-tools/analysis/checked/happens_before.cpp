#include "host-tools/analysis/checked/happens_before.h"

#include <utility>

#include "host-tools/trace/arguments.h"

namespace analysis {
namespace {

using Verb = Act::Verb;
using Context = Act::Context;

constexpr uint64_t FIRST_HANDLER_ID = uint64_t{1} << 32;
constexpr uint64_t WIDEST_ATOMIC = 8;

bool excludes_handlers(const Act& act) {
    return act.context == Context::off || act.context == Context::handler;
}

bool excludes_threads(const Act& act) {
    return act.context == Context::off || act.context == Context::held;
}

// The kernel's own releases and acquires give no size.
uint64_t end_of(const Act& act) {
    return act.address + std::max<uint64_t>(act.bytes, 1);
}

bool is_from_checked_code(const trace::Event& event) {
    return event.caller1 == nullptr ||
           event.site->type->kernel->contents().checker->is_checked(event.caller1->pc);
}

// A declared lock is made of other things, and it is those that order: if they are atomics, their
// memory orders decide. But where the lock's own code is not checked, the trace cannot show them.
bool is_taken_at_its_word(const Step& step) {
    const ktr::LockTraits& traits = traits_of(step.kind);
    return traits.declared() && traits.grant != ktr::LockTraits::news &&
           (traits.of_program() || !is_from_checked_code(*step.event));
}

// The kernel's RwLock is one of those. If its spinlock counted, that would order one reader after
// another, and so hide a write by a reader.
bool is_inside_rwlock(const Step& step) {
    if (step.kind != LockKind::spin || is_from_checked_code(*step.event))
        return false;
    const std::string& function = step.event->caller1->function;
    return function.starts_with("builtin::read_") || function.starts_with("builtin::write_");
}

} // namespace

void HappensBefore::join(Clock& into, const Clock& from) {
    if (into.size() < from.size())
        into.resize(from.size());
    for (size_t lane = 0; lane < from.size(); lane++)
        into[lane] = std::max(into[lane], from[lane]);
}

HappensBefore::Cpu& HappensBefore::cpu_at(uint32_t number) {
    if (number >= cpus_.size())
        cpus_.resize(number + 1);
    return cpus_[number];
}

uint32_t HappensBefore::take_lane() {
    uint32_t lane = 0;
    while (lane < lanes_.size() && (lanes_[lane].is_taken || !precedes({lane, lanes_[lane].time})))
        lane++;
    if (lane == lanes_.size()) {
        lanes_.emplace_back();
        current_->clock.resize(lanes_.size());
    }
    lanes_[lane].is_taken = true;
    return lane;
}

// A release passes on only the accesses before it, so the next one gets a later time.
HappensBefore::Epoch HappensBefore::stamp() {
    const uint32_t lane = current_->lane ? *current_->lane : current_->lane.emplace(take_lane());
    if (std::exchange(current_->has_released, false))
        current_->clock[lane] = ++lanes_[lane].time;
    return {lane, lanes_[lane].time};
}

void HappensBefore::release(Clock& into) {
    join(into, current_->clock);
    current_->has_released = true;
}

void HappensBefore::before(const Step& step, const Act& act) {
    Cpu& cpu = cpu_at(step.event->cpu);
    if (step.action == Action::interrupt_enter)
        cpu.handlers_running++;
    const uint64_t id =
        cpu.handlers_running != 0 ? FIRST_HANDLER_ID + step.event->cpu : step.thread();
    if (id != current_id_ || current_ == nullptr)
        current_ = &actors_[current_id_ = id];
    if (step.action == Action::interrupt_enter)
        acquire(cpu.interrupts_sent);
    if (step.action == Action::interrupt_exit && cpu.handlers_running != 0)
        cpu.handlers_running--;

    if (excludes_handlers(act))
        acquire(cpu.without_interrupts);
    if (excludes_threads(act))
        acquire(cpu.without_preemption);

    if (act.verb == Verb::load || act.verb == Verb::update || act.verb == Verb::acquire)
        read_atomic(act);
    else if (act.verb == Verb::fence && act.acquires)
        acquire(current_->for_acquire_fence);
}

void HappensBefore::after(const Step& step, const Act& act) {
    if (step.is_of_lock())
        return follow_lock(step);
    if (act.verb == Verb::none)
        return follow_threads(step);

    // A store ends the release sequences that the location was in, and an update continues them.
    if (act.verb == Verb::write || act.verb == Verb::store)
        overwrite(act.address, end_of(act));
    if (act.verb == Verb::store || act.verb == Verb::update || act.verb == Verb::release)
        write_atomic(act);
    else if (act.verb == Verb::fence && act.releases)
        release(current_->at_release_fence);

    current_->waking = act.verb == Verb::wakeup ? act.address : 0;

    Cpu& cpu = cpus_[step.event->cpu];
    if (excludes_handlers(act))
        release(cpu.without_interrupts);
    if (excludes_threads(act))
        release(cpu.without_preemption);
}

void HappensBefore::read_atomic(const Act& act) {
    const bool is_at_once = act.acquires || act.verb == Verb::acquire;
    for (auto written = atomics_.lower_bound({act.address - act.address % WIDEST_ATOMIC, 0});
         written != atomics_.end() && written->first.first < end_of(act); ++written) {
        if (written->first.second > act.address)
            join(is_at_once ? current_->clock : current_->for_acquire_fence, written->second);
    }
}

void HappensBefore::write_atomic(const Act& act) {
    if (act.releases || act.verb == Verb::release)
        release(atomics_[{act.address, end_of(act)}]);
    else if (!current_->at_release_fence.empty())
        join(atomics_[{act.address, end_of(act)}], current_->at_release_fence);
}

void HappensBefore::overwrite(uint64_t start, uint64_t end) {
    auto written = atomics_.lower_bound({start, 0});
    while (written != atomics_.end() && written->first.first < end)
        written = written->first.second <= end ? atomics_.erase(written) : std::next(written);
}

void HappensBefore::forget(uint64_t start, uint64_t end) {
    overwrite(start, end);
    if (start < end)
        locks_.erase(locks_.lower_bound(start), locks_.lower_bound(end));
}

void HappensBefore::follow_lock(const Step& step) {
    if (is_inside_rwlock(step) || !(test_locks_.includes(step) || is_taken_at_its_word(step)))
        return;
    LockClocks& lock = locks_[step.address];
    const bool is_holder = lock.depth != 0 && lock.holder == current_id_;
    if (step.action == Action::lock_init) {
        lock = {};
    } else if (step.action == Action::acquire || step.action == Action::retake) {
        acquire(lock.exclusive);
        if (!step.shared)
            acquire(lock.shared);
        if (is_holder || !step.shared) {
            lock.holder = current_id_;
            lock.depth = is_holder ? lock.depth + 1 : 1;
        }
    } else if (step.action == Action::release || step.action == Action::letgo) {
        release(is_holder ? lock.exclusive : lock.shared);
        lock.depth -= is_holder ? 1 : 0;
    }
}

void HappensBefore::follow_threads(const Step& step) {
    const bool wakes = step.action == Action::wakeup && current_->waking == step.address;
    if (step.action == Action::create || wakes) {
        release(actors_[step.other_thread].clock);
    } else if (step.action == Action::join && step.other_thread != current_id_) {
        const Actor& ended = actors_[step.other_thread];
        acquire(ended.clock);
        if (ended.lane)
            lanes_[*ended.lane].is_taken = false;
        actors_.erase(step.other_thread);
    } else if (step.action == Action::none && step.event->site->type->name == "ipi_send") {
        // ipi_call() tells of its own order, and the scheduler's IPIs are no part of the test.
        const trace::Caller* sender = step.event->caller1;
        const auto target = trace::find_argument(*step.event, "TO");
        if (target && target->integer() < ktr::MAX_RINGS &&
            (sender == nullptr ||
             !step.event->site->type->kernel->contents().checker->is_service(sender->pc)))
            release(cpu_at(static_cast<uint32_t>(target->integer())).interrupts_sent);
    }
}

} // namespace analysis
