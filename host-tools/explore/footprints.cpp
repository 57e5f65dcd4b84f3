#include "host-tools/explore/footprints.h"

#include <utility>

#include "host-tools/trace/arguments.h"

namespace exploration {
namespace {

using analysis::Act;
using analysis::Action;
using analysis::LockKind;
using Space = Touch::Space;
using Use = Touch::Use;

constexpr uint64_t CELL_BYTES = 8;
// A use of the rest of a larger block that could come after its free is a race in either order.
constexpr uint64_t MOST_FREED = 4096;

bool names_a_lock(SwitchPoint point) {
    return point >= SwitchPoint::take_spinlock && point <= SwitchPoint::give_lock;
}

} // namespace

void Footprints::begin(Execution& execution) {
    execution_ = &execution;
    execution.touches.clear();
    execution.first_touches.clear();
    execution.causes.clear();
    step_ = 0;
    test_locks_.clear();
    sizes_.clear();
    values_.clear();
    lock_words_.clear();
    is_shared_.clear();
    actors_.clear();
    enablers_.assign(1, std::nullopt);
    exits_.clear();

    const Step* latest[MOST_ACTORS] = {};
    actors_next_.resize(execution.steps.size());
    for (size_t step = execution.steps.size(); step-- > 0;)
        actors_next_[step] =
            std::exchange(latest[execution.steps[step].actor], &execution.steps[step]);
}

void Footprints::begin_step() {
    if (step_ == 0)
        execution_->touches.clear(); // those of the shell before its first choice
    execution_->first_touches.push_back(static_cast<uint32_t>(execution_->touches.size()));
    execution_->add_touches_of_machine(step_, actors_next_[step_]);
    const Step& step = execution_->steps[step_];
    // A sleep with a time-out could have ended without its wakeup.
    if (step.actor < enablers_.size()) {
        const std::optional<uint32_t> enabler = std::exchange(enablers_[step.actor], std::nullopt);
        if (enabler && (step.flags & Step::TIMED) == 0)
            execution_->causes.push_back({step_, *enabler});
    }
    if (step.point == SwitchPoint::sleep)
        channels_[step.actor] = step.object;
    else if ((step.flags & Step::ON_CHANNEL) != 0)
        touch(channels_[step.actor], Space::channel, Use::write);
    has_met_lock_ = false;
    step_++;
}

void Footprints::finish() {
    execution_->first_touches.push_back(static_cast<uint32_t>(execution_->touches.size()));
}

void Footprints::touch_memory(uint64_t address, uint64_t bytes, bool writes) {
    for (const uint64_t end = address + bytes; address < end;) {
        const uint64_t count = std::min(CELL_BYTES - address % CELL_BYTES, end - address);
        const auto bits = static_cast<uint8_t>(((1U << count) - 1) << address % CELL_BYTES);
        execution_->touches.push_back(
            {address / CELL_BYTES, Space::memory, writes ? Use::write : Use::read, bits});
        address += count;
    }
}

bool Footprints::add(const analysis::Step& event) {
    if (event.is_of_lock())
        return add_lock(event);
    if (event.action == Action::read || event.action == Action::write) {
        // A Traced<T> is its name, and then its value.
        const uint32_t word = event.event->site->type->kernel->word_bytes();
        touch_memory(event.address + word, word, event.action == Action::write);
    } else if (event.action != Action::none) {
        add_thread_event(event);
    } else if (event.event->site->type->name == "ipi_send") {
        touch(trace::Argument{*event.event, size_t{0}}.integer(), Space::ipi, Use::write);
    } else {
        add_act(analysis::act_of(*event.event));
    }
    return true;
}

void Footprints::add_act(const Act& act) {
    if (act.is_access()) {
        // A failed attempt at a test-and-set lock changes nothing and passes nothing on. Taking it
        // for a read saves trying every order of those that wait.
        const auto known = values_.find(act.address);
        const bool is_idle = act.verb == Act::Verb::update && !act.releases &&
                             known != values_.end() && known->second == act.value;
        touch_memory(act.address, act.bytes, act.writes() && !is_idle);
        if (act.is_atomic() && act.value)
            values_[act.address] = *act.value;
        else if (act.writes() && known != values_.end())
            values_.erase(known);
    } else if (act.verb == Act::Verb::alloc) {
        sizes_[act.address] = act.bytes;
    } else if (act.verb == Act::Verb::free) {
        // What the kernel frees for itself, such as a thread, is in nobody's way.
        if (step_ != 0 && execution_->steps[step_ - 1].point == SwitchPoint::free)
            touch_memory(act.address, std::clamp<uint64_t>(sizes_[act.address], 1, MOST_FREED),
                         true);
    } else if (act.verb == Act::Verb::sleep || act.verb == Act::Verb::wakeup) {
        touch(act.address, Space::channel, Use::write);
    } else if (act.verb == Act::Verb::release || act.verb == Act::Verb::acquire) {
        touch_memory(act.address, 1, act.verb == Act::Verb::release);
    }
}

// A step names a lock by the word that holds it, and an event by its start. The word is what a
// failed try tells of, so that is used, as soon as a step has shown where it is.
bool Footprints::add_lock(const analysis::Step& event) {
    if (event.kind == LockKind::pthread_mutex || event.kind == LockKind::pthread_spin)
        add_programs_mutex(event);
    if (traits_of(event.kind).declared())
        return true;
    if (!test_locks_.includes(event) && event.action != Action::contend)
        return event.action == Action::lock_init;
    if (event.action == Action::lock_init)
        return true;

    constexpr uint64_t LARGEST_LOCK = 128;
    const Step* step = step_ != 0 ? &execution_->steps[step_ - 1] : nullptr;
    const bool asks = event.action == Action::acquire || event.action == Action::contend;
    const bool is_steps_lock = step != nullptr && names_a_lock(step->point) && asks &&
                               !has_met_lock_ && step->object - event.address < LARGEST_LOCK;
    has_met_lock_ = true;
    if (is_steps_lock)
        lock_words_[event.address] = step->object;
    const uint64_t word = lock_words_.try_emplace(event.address, event.address).first->second;

    Use use = Use::fail;
    if (event.action == Action::acquire || event.action == Action::retake)
        use = (is_shared_[event.reference] = event.shared) ? Use::take_shared : Use::take;
    else if (event.action != Action::contend)
        use = event.reference != 0 && is_shared_[event.reference] ? Use::give_shared : Use::give;
    const bool waits_for = (is_steps_lock && (step->flags & Step::HELD_BACK) != 0) ||
                           (only_retries() && event.action != Action::letgo);
    execution_->touches.push_back({word, Space::lock, use, 1, waits_for});
    // To take a lock that has been freed is a use of that memory.
    if (!event.permanent)
        touch_memory(event.address, 1, false);
    return true;
}

// A program's other locks are not held back for, and each step on one names it as its object.
void Footprints::add_programs_mutex(const analysis::Step& event) {
    if (event.action == Action::lock_init || step_ == 0)
        return;
    const Step& step = execution_->steps[step_ - 1];
    const Use use = event.action == Action::acquire   ? Use::take
                    : event.action == Action::release ? Use::give
                                                      : Use::fail;
    const bool waits_for = (step.flags & Step::HELD_BACK) != 0 && step.object == event.address;
    execution_->touches.push_back({event.address, Space::lock, use, 1, waits_for});
    touch_memory(event.address, 1, false);
}

bool Footprints::is_wait_for_lock(const analysis::Step& event) const {
    return (event.name == "mutex" || event.name == "token") && lock_words_.contains(event.address);
}

// A thread that goes on after a sleep or a yield first takes its locks back. If it cannot, nobody
// can tell that it has run, unless it has also timed out.
bool Footprints::only_retries() const {
    if (step_ == 0)
        return false;
    const Step& step = execution_->steps[step_ - 1];
    return step.point == SwitchPoint::resume && (step.flags & Step::TIMED) == 0;
}

void Footprints::add_thread_event(const analysis::Step& event) {
    // Before the first step there is nothing that could have come earlier.
    const std::optional<uint32_t> step = step_ != 0 ? std::optional{step_ - 1} : std::nullopt;
    if (event.action == Action::create) {
        actors_[event.other_thread] = static_cast<uint32_t>(enablers_.size());
        enablers_.push_back(step);
    } else if (event.action == Action::sleep && is_wait_for_lock(event)) {
        // A waiter that loses the lock a second time logs only this. A mutex wakes its waiters in
        // the order in which they came.
        execution_->touches.push_back(
            {lock_words_[event.address], Space::lock, Use::fail, 1, only_retries()});
        if (event.name == "mutex")
            touch(event.address, Space::channel, Use::write);
    } else if (event.action == Action::wakeup && !event.name.empty() && !is_wait_for_lock(event)) {
        // A lock's wakeup is no cause, since the waiter could have had the lock before the waker.
        // A wakeup that only forestalls a sleep has no reason. The one thread not started is the
        // shell.
        enablers_[actors_[event.other_thread]] = step;
    } else if (event.action == Action::exit && step) {
        exits_[event.thread()] = *step;
        touch(trace::Argument{*event.event, size_t{0}}.address(), Space::thread, Use::write);
    } else if (event.action == Action::join && step && exits_.contains(event.other_thread)) {
        const Step& joining = execution_->steps[*step];
        if (joining.point != SwitchPoint::join || (joining.flags & Step::HELD_BACK) != 0)
            execution_->causes.push_back({*step, exits_[event.other_thread]});
    }
}

} // namespace exploration
