#include "host-tools/trace/time_merger.h"

#include "host-tools/trace/error.h"

namespace trace {

void TimeMerger::Queue::pop_front() {
    constexpr size_t WORTH_MOVING = 1024;
    if (++first == items.size() || (first > WORTH_MOVING && first * 2 > items.size())) {
        items.erase(items.begin(), items.begin() + static_cast<ptrdiff_t>(first));
        first = 0;
    }
}

TimeMerger::Queue& TimeMerger::queue_of(uint32_t cpu) {
    if (cpu >= queues_.size())
        queues_.resize(cpu + 1);
    return queues_[cpu];
}

void TimeMerger::hold(Queue& queue, const Item& item) {
    if (++held_ > MAX_HELD) {
        throw Error("cannot sort: the CPUs' events are more than " + std::to_string(MAX_HELD) +
                    " out of step");
    }
    queue.items.push_back(item);
}

void TimeMerger::on_event(const Event& event) {
    hold(queue_of(event.cpu), event);
}

void TimeMerger::on_gap(const Gap& gap) {
    Queue& queue = queue_of(gap.cpu);
    if (queue.empty())
        Relay::on_gap(gap);
    else
        hold(queue, gap);
}

void TimeMerger::on_horizon(uint64_t timestamp) {
    release_until(timestamp);
    Relay::on_horizon(timestamp);
}

void TimeMerger::on_boot_end(const BootEnd& end) {
    release_until(UINT64_MAX);
    Relay::on_boot_end(end);
}

void TimeMerger::release_until(uint64_t timestamp) {
    const auto first_time = [](const Queue& queue) {
        return std::get<Event>(queue.front()).timestamp;
    };
    while (true) {
        Queue* oldest = nullptr;
        for (Queue& queue : queues_) {
            if (!queue.empty() && (oldest == nullptr || first_time(queue) < first_time(*oldest)))
                oldest = &queue;
        }
        if (oldest == nullptr || first_time(*oldest) > timestamp)
            return;
        do {
            if (const Gap* gap = std::get_if<Gap>(&oldest->front()))
                Relay::on_gap(*gap);
            else
                Relay::on_event(std::get<Event>(oldest->front()));
            oldest->pop_front();
            held_--;
        } while (!oldest->empty() && std::holds_alternative<Gap>(oldest->front()));
    }
}

} // namespace trace
