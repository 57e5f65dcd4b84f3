// A stretch of time in a picture of a trace.
#pragma once

#include "host-tools/analysis/observer.h"

namespace exports {

enum class SpanKind : uint8_t {
    running,
    runnable,
    blocked, // asleep until it can have a lock
    sleeping,
    idle, // a CPU's idle thread runs
    seen, // switches are not traced, but these events on the CPU were all one thread's
    interrupt,
    hold,
    shared,
    wait,
    lost, // a CPU's missing events lie somewhere in this time
    system_call,
    file_operation,
    disk_request,
};

constexpr std::array<std::string_view, 14> SPAN_KIND_NAMES{
    "running", "runnable", "blocked", "sleeping", "idle", "seen", "interrupt",
    "hold",    "shared",   "wait",    "lost",     "call", "file", "request"};

constexpr std::string_view name_of(SpanKind kind) {
    return SPAN_KIND_NAMES.at(static_cast<size_t>(kind));
}

constexpr std::string_view UNNAMED = "thread";

// Its pointers and its label are valid only during the call that passes it.
struct Span {
    SpanKind kind{};
    uint64_t start = 0;
    uint64_t end = 0;
    uint32_t cpu = 0;
    uint32_t thread = 0;      // 0 for an interrupt or a loss, which are the CPU's
    std::string_view label{}; // the lock, the reason for the state, the interrupt, or the loss
    const trace::Event* first = nullptr;
    const trace::Event* last = nullptr;
    bool start_unknown = false; // it may have begun earlier
    bool end_unknown = false;
    bool never_ended = false; // it was still going on when the trace ended
    bool woken = false;       // `first` is the event that woke or started the thread
    const analysis::Lock* lock = nullptr;
    const analysis::Wait* wait = nullptr;
    const trace::Event* parent = nullptr; // began the call or file operation that this is part of
    const trace::Event* interrupt = nullptr; // the bus_interrupt that ended a disk request

    bool is_call() const { return kind >= SpanKind::system_call; }
    bool occupies_cpu() const {
        return kind == SpanKind::running || kind == SpanKind::idle || kind == SpanKind::seen;
    }
};

} // namespace exports
