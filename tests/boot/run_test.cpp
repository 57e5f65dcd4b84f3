// `darter run` as a user meets it: in a pipe, on a terminal, under gdb, and when the kernel dies.

#include "host-tools/trace/kernel_image.h"
#include "tests/support/boot.h"

#include <csignal>
#include <filesystem>
#include <future>
#include <gmock/gmock.h>
#include <thread>

namespace {

using namespace support;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* SEED_ROW = "pmap_remove_pages\\+[0-9]+ +zfree\\+[0-9]+ +tokens_get";

Arguments darter_run(const Arguments& arguments) {
    return Arguments{build_path("bin/darter"), "run", "--cpus", "2"} + arguments;
}

// The events of each CPU, as text, so that a difference is easy to read.
std::map<unsigned, std::vector<std::string>> by_cpu(const Trace& trace) {
    std::map<unsigned, std::vector<std::string>> events;
    for (const Row& row : trace.rows)
        events[row.cpu].push_back(std::to_string(row.index) + " " + std::to_string(row.timestamp) +
                                  " " + row.thread + " " + row.caller2 + " " + row.caller1 + " " +
                                  row.id + " " + row.trace);
    return events;
}

// A copy of the build in whose image one function starts with other code. Returns its `darter`.
std::string sabotage(const TemporaryFolder& folder, const std::string& arch,
                     const std::string& function_name, const std::string& code) {
    const auto kernel = trace::KernelImage::load(kernel_path(arch));
    const auto& functions = kernel->contents().functions;
    const auto function = std::find_if(functions.begin(), functions.end(), [&](const auto& each) {
        return each.name == function_name;
    });
    if (function == functions.end())
        throw std::runtime_error{"the kernel has no " + function_name};
    std::string image = read_file(build_path("darter.iso"));
    image.replace(image.find(kernel->bytes_at(function->address).substr(0, 128)), code.size(),
                  code);

    write_file(folder / "darter.iso", image);
    std::filesystem::create_directory_symlink(build_path(arch), folder / arch);
    std::filesystem::create_directory(folder / "bin");
    std::filesystem::copy_file(build_path("bin/darter"), folder / "bin/darter");
    return folder / "bin/darter";
}

// Lets a time-out strike `run hang`. On a host so slow that the time is up before the kernel
// hangs, it tries again with more.
Trace run_into_timeout(const Arguments& run_command) {
    for (int limit = 3;; limit *= 3) {
        Trace trace = parse_trace(run(
            run_command + Arguments{"--timeout", std::to_string(limit), "--", "--format", "json"}));
        if (trace.status != 124 || contains(trace.err, "running at hang+") || limit > 60)
            return trace;
    }
}

std::vector<std::string> children_of(pid_t parent) {
    return lines_of(run({"pgrep", "--parent", std::to_string(parent)}).out);
}

bool is_running(const std::string& process) {
    const std::string state = run({"ps", "-o", "stat=", "-p", process}).out;
    return !state.empty() && state[0] != 'Z';
}

// What a terminal keeps of the output.
std::vector<std::string> screen_lines(const std::string& output) {
    std::vector<std::string> lines = lines_of(output);
    for (std::string& line : lines) {
        if (const size_t wiped = line.rfind("\r\x1b[K"); wiped != line.npos)
            line.erase(0, wiped + 4);
        for (size_t at = 0; (at = line.find('\x1b')) != line.npos;)
            line.erase(at, line.find_first_of("mG", at) - at + 1);
        std::erase(line, '\r');
    }
    return lines;
}

bool is_cooked(const Session& session) {
    constexpr tcflag_t COOKED = ICANON | ECHO | ISIG;
    return (session.terminal_settings().c_lflag & COOKED) == COOKED;
}

TEST(DarterRun, WithNoTerminalPrintsOnlyRowsAndTheCaptureGivesTheSame) {
    const TemporaryFolder folder;
    const Result result = run_darter({"run", "--save", folder / "a, b.ktr"});
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.out, ContainsRegex(SEED_ROW));
    EXPECT_THAT(result.err, Not(HasSubstr("GRUB")));
    EXPECT_TRUE(run_ktrdump({"-a", folder / "a, b.ktr"}).out == result.out);

    const std::string id = trace::KernelImage::load(kernel_path("x86_64"))->build_id();
    EXPECT_THAT(run({"find", std::getenv("XDG_DATA_HOME")}).out, HasSubstr(id));
}

TEST(DarterRun, TextReachesTheKernelUnchangedAndAFailedCommandGivesOne) {
    const Trace trace = boot("i386", "$x{*}%41\\#\"'\"; run pmap 1; ktr output none");
    EXPECT_EQ(trace.status, 1) << trace;
    EXPECT_THAT(trace.err, HasSubstr("$x{*}%41\\#'"));
    EXPECT_FALSE(trace.named("zone_free").empty());
}

TEST(DarterRun, AProgramThatReadsTheConsoleInABatchFindsItsEnd) {
    const Trace trace = boot("i386", "exec cat; exec sh; exec echo went on");
    EXPECT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.err, HasSubstr("went on"));
}

TEST(DarterRun, AnEarlyPanicIsNotTakenForMissingCpus) {
    const Result result = run(darter_run({"--mem", "8"}));
    EXPECT_EQ(result.status, 1) << result;
    EXPECT_THAT(result.err, ContainsRegex("panic: too little memory.*the kernel panicked\n$"));
}

TEST(DarterRun, AClosedPipeEndsItQuietlyAndAFullDiskDoesNot) {
    const auto redirected = [](const std::string& how) {
        return run(Arguments{"bash", "-o", "pipefail", "-c", "\"$@\" " + how, "-"} +
                   darter_run({"-c", "run pmap 2000"}));
    };
    const Result piped = redirected("| head -1");
    EXPECT_EQ(piped.status, 0) << piped;
    EXPECT_THAT(piped.err, Not(HasSubstr("darter:")));
    const Result full = redirected("> /dev/full");
    EXPECT_EQ(full.status, 2) << full;
    EXPECT_THAT(full.err, HasSubstr("No space left"));
}

TEST(DarterRun, ManyAtOnceShareNothing) {
    std::vector<std::future<Trace>> runs(full_tests() ? 20 : 2);
    for (auto& each : runs)
        each = std::async(std::launch::async, [] { return boot("i386", "run pmap 2"); });
    for (auto& each : runs) {
        const Trace trace = each.get();
        EXPECT_EQ(trace.status, 0) << trace;
    }
}

TEST(DarterRun, AMachineThatFailsGetsAMessageAndOne) {
    const auto expect_failure = [](const Result& result, const std::string& message) {
        EXPECT_EQ(result.status, 1) << result;
        EXPECT_THAT(result.err, HasSubstr(message));
    };
    // push 0; push 0; lidt [rsp]; ud2
    const std::string triple_fault{"\x6a\x00\x6a\x00\x0f\x01\x1c\x24\x0f\x0b", 10};
    expect_failure(run({sabotage({}, "x86_64", "kernel_main", triple_fault), "run"}),
                   "triple fault\n  CPU 0 was running at kernel_main+8");
    // cli; hlt
    expect_failure(run({sabotage({}, "x86_64", "kernel_main", "\xfa\xf4"), "run"}),
                   "silent before it sent a trace\n  CPU 0 was halted at kernel_main+2");

    const TemporaryFolder tools;
    write_file(tools / "qemu-system-x86_64",
               "#!/bin/sh\nPATH=${PATH#*:}\nexec qemu-system-x86_64 \"$@\" -smp 1\n");
    std::filesystem::permissions(tools / "qemu-system-x86_64", std::filesystem::perms::owner_all);
    expect_failure(
        run_darter({"run"}, {.environment = {"PATH=" + tools.path() + ":" + std::getenv("PATH")}}),
        "started 1 of the 4 CPUs");
}

TEST(DarterRun, AKernelDeafToNmiHasItsLastEventsReadFromMemory) {
    ONLY_IN_FULL_TESTS();
    const TemporaryFolder folder;
    const std::string darter = sabotage(folder, "i386", "fatal_trap", "\xeb\xfe"); // jmp $
    const Trace trace =
        run_into_timeout({darter, "run", "--arch", "i386", "--cpus", "1", "--mem", "64", "-c",
                          "ktr enable test_last; run pmap 1; run hang"});
    EXPECT_EQ(trace.status, 124) << trace;
    EXPECT_THAT(trace.err, HasSubstr("read from the guest's memory"));
    ASSERT_FALSE(trace.rows.empty());
    EXPECT_EQ(trace.rows.back().trace, "BEFORE=hang");
    EXPECT_EQ(trace.rows.back().index + 1, trace.rows.size()) << "none is missing or repeated";
}

TEST(Terminal, TheDemoFitsOneScreenAndLeavesAWorkingShell) {
    Session session = Session::on_terminal(darter_run({"--plain"}));
    ASSERT_TRUE(session.expect("To quit") && session.expect("darter> ")) << session.output();
    const std::vector<std::string> demo = screen_lines(session.output());
    EXPECT_THAT(demo, testing::Each(testing::SizeIs(testing::Le(80U))));
    EXPECT_THAT(demo, testing::Contains(ContainsRegex(SEED_ROW)));
    // The boot messages before it may scroll away.
    const auto first = std::find_if(demo.begin(), demo.end(),
                                    [](const auto& line) { return contains(line, "`run pmap"); });
    EXPECT_THAT(demo.end() - first, testing::AllOf(testing::Gt(10), testing::Le(24)));
    EXPECT_FALSE(is_cooked(session));

    // Rows arrive while the next command is half typed, and Ctrl-C is the kernel's.
    session.send("ktr enable sched_*\rhalf typed");
    ASSERT_TRUE(session.expect("darter> half typed") && session.expect("sched_") &&
                session.expect("darter> half typed"))
        << session.output();
    session.send("\x03");
    ASSERT_TRUE(session.expect("^C"));
    for (const std::string& line : screen_lines(session.output()))
        EXPECT_FALSE(contains(line, "darter>") && contains(line, "=0x")) << line;

    session.send("reboot\r");
    ASSERT_TRUE(session.expect("reboot\r\n") && session.expect("darter> "));
    session.send("run hang\r");
    ASSERT_TRUE(session.expect("run hang\r\n"));
    session.send("\x1c");
    EXPECT_TRUE(session.expect("hang: non-maskable interrupt"));
    EXPECT_EQ(session.finish(), 1) << session.output();
    EXPECT_TRUE(is_cooked(session));
}

TEST(Terminal, CtrlCAbandonsALineAndEndsALongWorkloadWithTheRestOfItsLine) {
    Session session =
        Session::on_terminal(darter_run({"--plain", "--shell", "--option", "events="}), 200);
    ASSERT_TRUE(session.expect("darter> "));
    // In one burst, as when pasted, or typed at a busy machine.
    session.send("abandoned\x03run pmap 1\r");
    ASSERT_TRUE(session.expect("removed 1 pages")) << session.output();

    session.send("ktr enable sched_create\r");
    for (const std::string workload : {"contend", "shootdown"}) {
        session.send("run " + workload + " 4000000000; panic\r");
        ASSERT_TRUE(session.expect("NAME=" + workload + "/1")) << session.output();
        session.send("\x03");
        ASSERT_TRUE(session.expect(workload + ": interrupted")) << session.output();
    }
    session.send("ktr output none; ktr enable test_seq; run flood 20000; ktr show 80000; panic\r");
    ASSERT_TRUE(session.expect(" N=1")) << session.output();
    session.send("\x03");
    ASSERT_TRUE(session.expect("ktr show: interrupted"));
    session.send("poweroff\r");
    EXPECT_EQ(session.finish(), 0) << session.output();
}

TEST(Terminal, InABatchCtrlCStillGivesTheReportAndCtrlBackslashSendsAnNmi) {
    const Arguments endless =
        darter_run({"-c", "run contend 7; ktr disable *; run pmap 1; run contend 4000000000", "--",
                    "--locks"});
    Session interrupted = Session::on_terminal(endless);
    ASSERT_TRUE(interrupted.expect("removed 1 pages"));
    interrupted.send("\x03");
    EXPECT_EQ(interrupted.finish(), 128 + SIGINT);
    EXPECT_THAT(interrupted.output(), ContainsRegex(" 14 .*counter.*darter: interrupted"));

    Session stopped = Session::on_terminal(endless);
    ASSERT_TRUE(stopped.expect("removed 1 pages"));
    stopped.send("\x1c");
    EXPECT_EQ(stopped.finish(), 1);
    EXPECT_THAT(stopped.output(), ContainsRegex("non-maskable interrupt.* 14 .*counter"));
}

TEST(Terminal, HoweverItEndsTheTerminalIsRestoredAndQemuIsGone) {
    for (const int signal : {0, SIGTERM, SIGKILL}) {
        // Under a shell that stays, as a user's does.
        Session session = Session::on_terminal(
            Arguments{"sh", "-c", R"(TERM=xterm "$@"; echo "status $?"; exec sleep 600)", "-"} +
            darter_run({"--shell"}));
        ASSERT_TRUE(session.expect("darter>"));
        const pid_t darter = std::stoi(children_of(session.child().id()).at(0));
        const std::vector<std::string> children = children_of(darter);
        ASSERT_EQ(children.size(), 2U);

        if (signal == 0)
            session.send("\x18");
        else
            kill(darter, signal);
        EXPECT_TRUE(session.expect("status " + std::to_string(signal == 0 ? 0 : 128 + signal)));
        EXPECT_TRUE(eventually([&] { return is_cooked(session); })) << signal;
        EXPECT_TRUE(
            eventually([&] { return std::none_of(children.begin(), children.end(), is_running); }));
    }
}

TEST(Terminal, AKilledRunLeavesNoTemporaryFolder) {
    const TemporaryFolder folder;
    Session session =
        Session::on_terminal(Arguments{"env", "TMPDIR=" + folder.path()} + darter_run({"--gdb"}));
    ASSERT_TRUE(session.expect("gdbinit'"));
    ASSERT_FALSE(std::filesystem::is_empty(folder.path()));
    session.child().signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return std::filesystem::is_empty(folder.path()); }));
}

using DarterRunOn = OnBothArches;
DARTER_ON_BOTH_ARCHES_IF_FULL(DarterRunOn);

TEST_P(DarterRunOn, TheLastEventSurvivesEveryCrashAndTheCoreAgrees) {
    for (const std::string crash : {"panic", "overflow", "hang"}) {
        SCOPED_TRACE(crash);
        const TemporaryFolder folder;
        const Arguments command =
            darter_run({"--arch", arch(), "--mem", "128", "--save-core", folder / "core", "-c",
                        "ktr enable test_last; run contend 3; " +
                            (crash == "panic" ? crash : "run " + crash)});
        const Trace sent = crash == "hang"
                               ? run_into_timeout(command)
                               : parse_trace(run(command + Arguments{"--", "--format", "json"}));
        EXPECT_EQ(sent.status, crash == "hang" ? 124 : 1) << sent;
        ASSERT_EQ(sent.named("test_last").size(), 1U) << sent;
        EXPECT_EQ(sent.named("test_last")[0].trace, "BEFORE=" + crash);
        EXPECT_THAT(sent.err, Not(HasSubstr("guest's memory")));

        const Trace dumped = parse_trace(run_ktrdump({"--format", "json", "-M", folder / "core"}));
        EXPECT_EQ(dumped.status, 0) << dumped;
        EXPECT_EQ(by_cpu(dumped), by_cpu(sent));
    }
}

TEST_P(DarterRunOn, GdbStartsFromThePrintedCommandAndShowsSource) {
    Session session =
        Session::on_terminal(darter_run({"--arch", arch(), "--gdb", "-c", "run pmap 1"}));
    ASSERT_TRUE(session.expect("gdbinit'"));
    const std::string command = screen_lines(session.output()).at(1);
    const Result gdb = run({"sh", "-c",
                            command + " -batch -ex 'break pmap_remove_pages' -ex continue"
                                      " -ex list -ex delete -ex detach"},
                           {.directory = "/"});
    EXPECT_THAT(gdb.out,
                ContainsRegex("Breakpoint 2, pmap_remove_pages .* at [./]*kernel/mm/pmap"));
    EXPECT_THAT(gdb.out, HasSubstr("void pmap_remove_pages(")) << gdb;
    EXPECT_EQ(session.finish(), 0) << session.output();
}

TEST_P(DarterRunOn, BootsThroughUefi) {
    ONLY_IN_FULL_TESTS();
    const Result result = run(darter_run({"--arch", arch(), "--firmware", "uefi"}));
    EXPECT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.out, ContainsRegex(SEED_ROW));
}

} // namespace
