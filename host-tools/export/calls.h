// Pairs the events that begin and end a system call, a file operation or a disk request. A thread's
// calls nest, so each span knows the one that it is part of.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "host-tools/export/span.h"

namespace exports {

class Calls {
public:
    explicit Calls(std::function<void(const Span&)> take) : take_(std::move(take)) {}

    void follow(const trace::Event& event);
    // The CPU has lost events since `time`, and with them perhaps the ends of its threads' calls.
    void forget(uint32_t cpu, uint64_t time);
    void end_boot(uint64_t time);

private:
    struct Open {
        SpanKind kind;
        trace::Event first;
        std::string key; // what the event that ends it must say too
        std::optional<trace::Event> interrupt{};
    };
    using Stack = std::vector<Open>; // a thread's, the outermost first

    void end_innermost(Stack& stack, const trace::Event* last, uint64_t time,
                       bool never_ended = false);
    void note_interrupt(const trace::Event& event);

    std::function<void(const Span&)> take_;
    std::map<uint32_t, Stack> stacks_;
    std::set<SpanKind> seen_to_end_;
};

} // namespace exports
