// The `ktr` commands.

#include "kernel/console/console.h"
#include "kernel/drivers/input.h"
#include "kernel/lib/string.h"
#include "kernel/sched/scheduler.h"
#include "kernel/shell/dispatch.h"
#include "kernel/trace/drain.h"
#include "kernel/trace/rows.h"
#include "ktr/switches.h"
#include "ktr/tables.h"

namespace {

constexpr uint32_t DEFAULT_ROWS = 20;
constexpr const char* OUTPUT_NAMES[] = {"serial", "text", "disk", "none"}; // as in TraceOutput

const ktr::Event* event_after(const ktr::Event* previous) {
    return next_by_name<ktr::Event>(ktr::all_events(), previous);
}

bool ktr_list(Arguments /*arguments*/) {
    for (const ktr::Event* event = nullptr; (event = event_after(event));)
        kprintf("%-18s %-3s %s\n", event->name, event->enabled ? "on" : "off", event->format);
    return true;
}
SHELL_COMMAND(ktr_list, "ktr list", "", 0, 0, "list the events, and which are on");

bool matches_some_event(const char* glob) {
    for (const ktr::Event& event : ktr::all_events()) {
        if (glob_matches(glob, event.name))
            return true;
    }
    kprintf("ktr: no event matches '%.60s'; the events are:", glob);
    for (const ktr::Event* event = nullptr; (event = event_after(event));)
        kprintf(" %s", event->name);
    kprintf("\n");
    return false;
}

// Changes nothing unless every pattern is good.
bool switch_events(Arguments globs, size_t (*change)(ktr::Globs globs)) {
    for (const char* glob : globs) {
        if (!matches_some_event(glob))
            return false;
    }
    change(globs);
    return true;
}

bool ktr_enable(Arguments globs) {
    return switch_events(globs, ktr::enable);
}
SHELL_COMMAND(ktr_enable, "ktr enable", "GLOB...", 1, ShellCommand::ANY_NUMBER,
              "turn events on, such as spin_* or *");

bool ktr_disable(Arguments globs) {
    return switch_events(globs, ktr::disable);
}
SHELL_COMMAND(ktr_disable, "ktr disable", "GLOB...", 1, ShellCommand::ANY_NUMBER,
              "turn events off");

bool ktr_show(Arguments arguments) {
    uint32_t count = DEFAULT_ROWS;
    if (!arguments.empty() && !parse_number(arguments[0], count)) {
        kprintf("ktr show: '%.60s' is not a number of rows\n", arguments[0]);
        return false;
    }
    if (print_newest_rows(count, input_take_interrupt))
        return true;
    kprintf("ktr show: interrupted\n");
    return false;
}
SHELL_COMMAND(ktr_show, "ktr show", "[N]", 0, 1, "print the newest events");

bool ktr_stats(Arguments /*arguments*/) {
    using Count = unsigned long long;
    kprintf("%3s %12s %12s %12s %12s %12s\n", "cpu", "logged", "sent", "lost", "pending", "ring");
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++) {
        const DrainCounts counts = drain_counts(CpuId{cpu});
        kprintf("%3u %12llu %12llu %12llu %12llu %12zu\n", cpu, Count{counts.logged},
                Count{counts.sent}, Count{counts.lost}, Count{counts.pending},
                ktr_state.rings[cpu].capacity());
    }
    kprintf("output: %s\n", OUTPUT_NAMES[static_cast<size_t>(drain_output())]);
    return true;
}
SHELL_COMMAND(ktr_stats, "ktr stats", "", 0, 0, "count each CPU's events: sent, lost, pending");

bool ktr_output(Arguments arguments) {
    for (size_t i = 0; i < Span{OUTPUT_NAMES}.size(); i++) {
        if (same_text(arguments[0], OUTPUT_NAMES[i]))
            return drain_set_output(static_cast<TraceOutput>(i));
    }
    kprintf("ktr: unknown output '%.60s'; the outputs are: serial, text, disk, none\n",
            arguments[0]);
    return false;
}
SHELL_COMMAND(ktr_output, "ktr output", "serial|text|disk|none", 1, 1, "choose where events go");

// Leaving the disk ends its file, once that has all that was logged.
bool ktr_save(Arguments /*arguments*/) {
    const TraceOutput before = drain_output();
    const uint32_t faults = drain_disk_faults();
    if (!drain_set_output(TraceOutput::disk))
        return false;
    drain_flush();
    const bool took_all = drain_output() == TraceOutput::disk;
    drain_set_output(before == TraceOutput::disk ? TraceOutput::none : before);
    if (!took_all || drain_disk_faults() != faults)
        return false; // the drain has said why
    kprintf("ktr: the trace is saved. The stick may be pulled out.\n");
    return true;
}
SHELL_COMMAND(ktr_save, "ktr save", "", 0, 0,
              "save what the rings hold in a new file on the stick");

} // namespace
