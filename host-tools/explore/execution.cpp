#include "host-tools/explore/execution.h"

#include <algorithm>

namespace exploration {

// A CPU is like two locks. A thread that cannot be preempted holds the first against the CPU's
// other threads. With interrupts off it holds the second too, as a handler does while it runs.
void Execution::add_touches_of_machine(size_t number, const Step* actors_next) {
    using Space = Touch::Space;
    using Use = Touch::Use;
    const Step& step = steps[number];
    const auto touch_cpu = [&](Space space, uint8_t flag) {
        const bool held = (step.flags & flag) != 0;
        const bool holds = actors_next != nullptr && (actors_next->flags & flag) != 0;
        if (!held || !holds)
            touches.push_back({step.cpu, space,
                               held    ? Use::give
                               : holds ? Use::take
                                       : Use::read,
                               1, !held});
    };
    if (step.actor < MOST_THREADS)
        touch_cpu(Space::cpu, Step::KEEPS_CPU);
    else
        touches.push_back({step.cpu, Space::ipi, Use::write});
    touch_cpu(Space::interrupts, Step::INTERRUPTS_OFF);

    const bool is_of_zone = step.point == SwitchPoint::allocate || step.point == SwitchPoint::free;
    if (is_of_zone && step.object != 0)
        touches.push_back({step.object, Space::zone, Use::write});
    if ((step.flags & Step::TIMED) != 0)
        touches.push_back({step.object, Space::channel, Use::write});
    if (step.point == SwitchPoint::sync)
        touches.push_back({step.object, Space::channel, Use::write});
    // A program's exit ends its other threads wherever they are, so they must also be tried before
    // it.
    if (step.point == SwitchPoint::exit || (step.flags & Step::KILLED) != 0)
        touches.push_back(
            {0, Space::thread, step.point == SwitchPoint::exit ? Use::write : Use::read});
    if (step.point == SwitchPoint::try_lock) // one that fails logs nothing
        touches.push_back({step.object, Space::lock, Use::fail, 1});
    // A joiner that holds tokens lets them go only if it has to wait.
    if (step.point == SwitchPoint::join && (step.flags & Step::HELD_BACK) == 0)
        touches.push_back({step.object, Space::thread, Use::read});
}

bool Execution::is_silent(size_t step) const {
    const auto only_needs_cpu = [](const Touch& touch) {
        return touch.is_of_cpu() && touch.use == Touch::Use::read;
    };
    return std::ranges::all_of(touches_of(step), only_needs_cpu) &&
           std::ranges::count(causes, step, &Cause::earlier_step) == 0;
}

std::vector<Twist> Execution::twists(size_t count) const {
    std::vector<Twist> taken;
    for (const MetChance& chance : chances) {
        if (chance.twist.outcome != 0 && chance.steps <= count)
            taken.push_back(chance.twist);
    }
    return taken;
}

bool begin_alike(std::span<const Step> one, std::span<const Step> other, size_t count) {
    const auto is_same = [](const Step& a, const Step& b) {
        return a.actor == b.actor && a.point == b.point && a.pc == b.pc && a.object == b.object &&
               a.enabled == b.enabled;
    };
    return one.size() >= count && other.size() >= count &&
           std::ranges::equal(one.first(count), other.first(count), is_same);
}

} // namespace exploration
