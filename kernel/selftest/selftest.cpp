// `selftest`: runs the checks, shows a line for each, and saves a report on the stick.

#include "kernel/console/console.h"
#include "kernel/fs/numbered_file.h"
#include "kernel/image.h"
#include "kernel/lib/format.h"
#include "kernel/sched/thread.h"
#include "kernel/selftest/checks.h"
#include "kernel/shell/command.h"
#include "kernel/shell/devices_command.h"

namespace {

using enum Verdict::Kind;

struct Check {
    const char* name;
    Verdict (*run)();
    bool sleeps;
};

constexpr Check CHECKS[] = {
    {"CPUs", check_cpus, false},        {"callers", check_callers, false},
    {"timer", check_timer, false},      {"clocks", check_clocks, true},
    {"keyboard", check_keyboard, true}, {"stick", check_stick, true},
};
constexpr size_t CHECK_COUNT = Span{CHECKS}.size();

Mutex one_at_a_time{"selftest"}; // guards the rest
Verdict verdicts[CHECK_COUNT];

// The report's text gathers here, since a stick is slow to take small writes.
char text[CONSOLE_LOG_BYTES];
size_t text_bytes;
File* report;
Error report_error;

void flush_report() {
    Span<const uint8_t> rest{reinterpret_cast<const uint8_t*>(text), text_bytes};
    while (!rest.empty() && report_error == Error::none) {
        const Result<size_t> written = report->write(rest);
        report_error = written.error();
        rest = rest.subspan(written.value());
    }
    text_bytes = 0;
}

[[gnu::format(printf, 1, 2)]] void add_to_report(const char* format, ...) {
    constexpr size_t LONGEST_LINE = 256;
    if (text_bytes + LONGEST_LINE > sizeof(text))
        flush_report();
    va_list arguments;
    va_start(arguments, format);
    text_bytes += format_list(Span{text}.subspan(text_bytes), format, arguments);
    va_end(arguments);
}

void print_verdict(Printer print, size_t check) {
    constexpr const char* WORDS[] = {"ok", "FAILED", "untested"};
    print("%-8s %-8s %s\n", CHECKS[check].name, WORDS[static_cast<size_t>(verdicts[check].kind)],
          verdicts[check].text);
}

void write_report() {
    add_to_report("Darter's selftest, on %s, build ", arch::NAME);
    for (const uint8_t byte : build_id())
        add_to_report("%02x", byte);
    add_to_report("\n\n");
    for (size_t check = 0; check < CHECK_COUNT; check++)
        print_verdict(add_to_report, check);
    add_to_report("\n== dmesg\n");
    flush_report();
    text_bytes = console_read_log(text);
    add_to_report("\n== devices\n");
    print_devices(add_to_report);
    add_to_report("\n== machine\n");
    arch::describe_machine(add_to_report);
    flush_report();
}

Error save_report() {
    char path[NUMBERED_PATH_BYTES];
    report = TRY(create_numbered_file("SELFTEST", "TXT", path));
    const FileGuard closing{report};
    report_error = Error::none;
    write_report();
    TRY(report_error);
    TRY(report->sync());
    kprintf("selftest: the report is in %s. The stick may be pulled out.\n", path);
    return Error::none;
}

void run_checks(void* result) {
    const MutexGuard guard{one_at_a_time};
    uint32_t counts[3] = {}; // by Verdict::Kind
    bool can_sleep = true;
    for (size_t check = 0; check < CHECK_COUNT; check++) {
        Verdict& found = verdicts[check];
        found = can_sleep || !CHECKS[check].sleeps ? CHECKS[check].run()
                                                   : verdict(untested, "it needs the timer");
        can_sleep &= CHECKS[check].run != check_timer || found.kind == ok;
        counts[static_cast<size_t>(found.kind)]++;
        print_verdict(kprintf, check);
    }
    bool& passed = *static_cast<bool*>(result);
    passed = counts[static_cast<size_t>(failed)] == 0;
    if (verdicts[CHECK_COUNT - 1].kind != ok) {
        kprintf("selftest: with no stick to save a report on, take a photograph of this screen\n");
    } else if (const Error error = save_report(); error != Error::none) {
        kprintf("selftest: the report could not be saved: %s\n", error_text(error));
        passed = false;
    }
    kprintf("selftest: %s: %u ok, %u failed, %u untested\n", passed ? "passed" : "FAILED",
            counts[0], counts[1], counts[2]);
}

// The shell runs a command in the background on any CPU.
bool selftest(Arguments /*arguments*/) {
    bool passed = false;
    if (!run_on(BOOT_CPU, run_checks, &passed))
        kprintf("selftest: there is no memory for a thread\n");
    return passed;
}
SHELL_COMMAND(selftest, "selftest", "", 0, 0, "check this PC, and save a report on the stick");

} // namespace

Verdict verdict(Verdict::Kind kind, const char* format, ...) {
    Verdict made{kind, {}};
    va_list arguments;
    va_start(arguments, format);
    format_list(made.text, format, arguments);
    va_end(arguments);
    return made;
}
