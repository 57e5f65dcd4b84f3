#include "host-tools/export/calls.h"

#include <fmt/core.h>

#include "host-tools/trace/arguments.h"

namespace exports {
namespace {

struct Edge {
    std::string_view event;
    SpanKind kind;
    bool begins;
    std::string_view key;
};

constexpr Edge EDGES[] = {{"syscall_enter", SpanKind::system_call, true, "NAME"},
                          {"syscall_exit", SpanKind::system_call, false, "NAME"},
                          {"vfs_read", SpanKind::file_operation, true, "VP"},
                          {"vfs_write", SpanKind::file_operation, true, "VP"},
                          {"vfs_done", SpanKind::file_operation, false, "VP"},
                          {"io_queued", SpanKind::disk_request, true, "REQ"},
                          {"io_done", SpanKind::disk_request, false, "REQ"}};

std::string field_of(const trace::Event& event, std::string_view label) {
    std::string text;
    if (const auto argument = trace::find_argument(event, label))
        argument->append_to(text);
    return text;
}

std::string call_label(SpanKind kind, const trace::Event& first, const trace::Event* last) {
    if (kind == SpanKind::system_call)
        return field_of(first, "NAME") + (last != nullptr ? " = " + field_of(*last, "RESULT") : "");
    if (kind == SpanKind::file_operation)
        return fmt::format("{} BYTES={}", first.site->type->name, field_of(first, "BYTES"));
    return fmt::format("{} REQ={}", field_of(first, "OP"), field_of(first, "REQ"));
}

} // namespace

void Calls::follow(const trace::Event& event) {
    const std::string_view name = event.site->type->name;
    if (name == "bus_interrupt")
        return note_interrupt(event);
    if (event.thread != nullptr && name == "sched_exit")
        stacks_.erase(event.thread->id);
    const Edge* edge = std::ranges::find(EDGES, name, &Edge::event);
    if (edge == std::end(EDGES) || event.thread == nullptr)
        return;
    Stack& stack = stacks_[event.thread->id];
    const std::string key = field_of(event, edge->key);
    // What should have ended by now did so unseen, at a time that is not known. It gets no span.
    while (!stack.empty() &&
           (edge->begins ? stack.back().kind >= edge->kind : stack.back().kind > edge->kind))
        stack.pop_back();
    if (edge->begins && key != "exit" && key != "thread_exit") { // those two never return
        stack.push_back({edge->kind, event, key});
    } else if (!stack.empty() && stack.back().kind == edge->kind && stack.back().key == key) {
        seen_to_end_.insert(edge->kind);
        end_innermost(stack, &event, event.timestamp);
    }
    if (stack.empty())
        stacks_.erase(event.thread->id);
}

// A request may take several interrupts. The last is the one that ends it.
void Calls::note_interrupt(const trace::Event& event) {
    const std::string request = field_of(event, "REQ");
    for (auto& [thread, stack] : stacks_) {
        if (!stack.empty() && stack.back().kind == SpanKind::disk_request &&
            stack.back().key == request)
            stack.back().interrupt = event;
    }
}

void Calls::end_innermost(Stack& stack, const trace::Event* last, uint64_t time, bool never_ended) {
    const Open call = std::move(stack.back());
    stack.pop_back();
    // If no call of its kind has ended, the event for that may just be off.
    if (!seen_to_end_.contains(call.kind))
        return;
    const std::string label = call_label(call.kind, call.first, last);
    take_({.kind = call.kind,
           .start = call.first.timestamp,
           .end = std::max(time, call.first.timestamp),
           .cpu = call.first.cpu,
           .thread = call.first.thread->id,
           .label = label,
           .first = &call.first,
           .last = last,
           .end_unknown = last == nullptr,
           .never_ended = never_ended,
           .parent = stack.empty() ? nullptr : &stack.back().first,
           .interrupt = call.interrupt && last != nullptr ? &*call.interrupt : nullptr});
}

void Calls::forget(uint32_t cpu, uint64_t time) {
    for (auto& [thread, stack] : stacks_) {
        // The interrupt that ends a request may be among the lost events of any CPU.
        if (!stack.empty())
            stack.back().interrupt.reset();
        while (!stack.empty() && stack.back().first.cpu == cpu)
            end_innermost(stack, nullptr, time);
    }
}

void Calls::end_boot(uint64_t time) {
    for (auto& [thread, stack] : stacks_) {
        while (!stack.empty())
            end_innermost(stack, nullptr, time, true);
    }
    stacks_.clear();
    seen_to_end_.clear();
}

} // namespace exports
