// User processes, as a user meets them: through `exec`, `run fork` and the user shell.

#include "tests/support/boot.h"
#include "tests/support/qemu.h"

#include <gmock/gmock.h>

#include <sstream>
#include <utility>

namespace {

using support::operator+;
using support::Arguments;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

using Processes = support::OnBothArches;
DARTER_ON_BOTH_ARCHES(Processes);

// What each `zones` said is in use: "ZONE ITEMS PAGES" for each zone, then the free pages.
std::vector<std::vector<std::string>> memory_in_use(const std::string& console) {
    std::vector<std::vector<std::string>> reports;
    bool in_report = false;
    for (const std::string& line : support::lines_of(console)) {
        if (line.starts_with("zone ")) {
            in_report = true;
            reports.emplace_back();
        } else if (in_report && line.starts_with("free pages")) {
            in_report = false;
            reports.back().push_back(line);
        } else if (in_report) {
            std::string name, size, items, pages;
            std::istringstream{line} >> name >> size >> items >> pages;
            reports.back().push_back(name.append(" ").append(items).append(" ").append(pages));
        }
    }
    return reports;
}

void expect_no_leak(const std::string& console) {
    const auto reports = memory_in_use(console);
    ASSERT_EQ(reports.size(), 2U) << console;
    EXPECT_THAT(reports[0], testing::Contains("processes 0 0"));
    EXPECT_THAT(reports[0].back(), HasSubstr("free pages"));
    EXPECT_EQ(reports[0], reports[1]);
}

// "iso/user/crash.c:N", for the line that ends in that comment.
std::string place_in_crash(const std::string& comment) {
    const std::string file = "iso/user/crash.c";
    const auto lines = support::lines_of(support::read_file(support::source_path(file)));
    for (size_t i = 0; i < lines.size(); i++) {
        if (lines[i].ends_with("// " + comment))
            return file + ":" + std::to_string(i + 1);
    }
    throw std::runtime_error(file + " has no line marked " + comment);
}

TEST_P(Processes, EveryExitTearsDownItsPagesAndGivesAllBack) {
    const auto trace = support::boot(
        arch(),
        "ktr disable *; ktr enable tokens_get pmap_destroy pmap_cow; zones; run fork 200; zones",
        {"--cpus", "4"});
    ASSERT_EQ(trace.status, 0) << trace;
    expect_no_leak(trace.err);
    EXPECT_THAT(trace.lost, testing::IsEmpty());

    std::map<unsigned, unsigned> exits_on_cpu;
    unsigned frees = 0;
    for (const support::Row& row : trace.rows) {
        if (row.thread != "forks")
            continue;
        if (row.id == "tokens_get" && row.caller1.starts_with("zfree+") &&
            row.caller2.starts_with("pmap_remove_pages+"))
            frees++;
        if (row.id == "pmap_destroy")
            exits_on_cpu[row.cpu]++;
    }
    EXPECT_GE(frees, 201U * 3); // code, data and stack, for the parent too
    EXPECT_THAT(exits_on_cpu,
                testing::ElementsAre(Pair(0, 50), Pair(1, 51), Pair(2, 50), Pair(3, 50)));
    EXPECT_GE(trace.named("pmap_cow").size(), 200U);
}

TEST_P(Processes, SystemCallsKeepTheirPromisesAndSurviveRandomOnes) {
    std::string commands = "ktr disable *; zones; exec usertests; exec usertests memory_runs_out; ";
    for (int seed = 1; seed <= (support::full_tests() ? 10 : 1); seed++)
        commands += "exec fuzz 100000 " + std::to_string(seed) + "; ";
    const auto trace = support::boot(arch(), commands + "zones", {"--mem", "64"});
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.err, HasSubstr("usertests: 9 ran, 0 failed"));
    EXPECT_THAT(trace.err, HasSubstr(": out of memory"));
    EXPECT_THAT(trace.err, HasSubstr("memory_runs_out: ok"));
    EXPECT_THAT(trace.err, HasSubstr("fuzz: 100000 calls made"));
    expect_no_leak(trace.err);
}

TEST_P(Processes, AFaultNamesItsLineAndFailsTheCommand) {
    const struct {
        std::string how, report, function, comment;
    } faults[] = {
        {"null", "page fault, write at 0x0", "write_null", "the null write"},
        {"code", "page fault, write at 0x40[0-9a-f]+", "write_code", "the write to code"},
        {"kernel", "page fault, read at 0xf+000", "read_kernel", "the read of the kernel's half"},
        {"divide", "divide error", "divide", "the division"},
        {"x87", "floating-point error", "use_x87", "the x87 instruction"},
        {"sse", "page fault, read at 0x0", "use_sse", "the SSE instruction"},
        {"halt", "general protection fault", "halt", "the privileged instruction"},
    };
    std::string commands =
        "ktr disable *; exec crash stack; exec crash call; exec nothing; exec /bin; ";
    for (const auto& fault : faults)
        commands += "exec crash " + fault.how + "; ";
    const auto trace =
        support::boot(arch(), commands + "ktr enable syscall_*; exec echo still here");

    EXPECT_EQ(trace.status, 1) << trace;
    for (const auto& fault : faults) {
        EXPECT_THAT(trace.err, ContainsRegex(fault.report + "\\s+in " + fault.function +
                                             "\\+[0-9]+ at " + place_in_crash(fault.comment) +
                                             "\\s+called from main\\+[0-9]+ at " +
                                             place_in_crash("the call from main") + "\\s"));
    }
    EXPECT_THAT(trace.err, ContainsRegex("stack overflow\\s+in overflow"));
    EXPECT_THAT(
        trace.err,
        ContainsRegex("execute at 0x0\\s+in 0x0\\s+perhaps called from call_null\\+[0-9]+ at " +
                      place_in_crash("the call of null") + "\\s+called from main"));
    EXPECT_THAT(trace.err, HasSubstr("/bin/nothing: no such file"));
    EXPECT_THAT(trace.err, HasSubstr("/bin: it is a directory"));
    EXPECT_THAT(trace.err, HasSubstr("still here"));

    ASSERT_EQ(trace.rows.size(), 5U) << trace;
    EXPECT_EQ(trace.rows[1].trace, "NAME=thread_pointer RESULT=0");
    EXPECT_THAT(trace.rows[2].trace, ContainsRegex("^NAME=write ARG1=0x1 .* ARG3=0xb$"));
    EXPECT_EQ(trace.rows[3].trace, "NAME=write RESULT=11");
    EXPECT_EQ(trace.rows[4].args.at("NAME"), "exit");
    EXPECT_EQ(trace.rows[4].thread, "echo");
}

// A dialogue on the serial port.
class Console {
public:
    explicit Console(const std::string& arch)
        : qemu_{arch, support::hard_disk(support::make_image(folder_.path() + "/image", arch,
                                                             "ktr disable *; ktr output none")) +
                          Arguments{"-serial", "stdio", "-vga", "std", "-smp", "2"}} {}

    // Types, and returns what came up to and including the awaited text.
    std::string type(const std::string& keys, const std::string& awaited) {
        qemu_.serial().send(keys);
        const auto deadline = std::chrono::steady_clock::now() + support::PATIENCE;
        size_t found = 0;
        while ((found = output().find(awaited, seen_)) == std::string::npos) {
            if (!qemu_.serial().read_more() || std::chrono::steady_clock::now() > deadline)
                throw std::runtime_error("'" + awaited + "' never came after: " + output());
        }
        const size_t start = std::exchange(seen_, found + awaited.size());
        return output().substr(start, seen_ - start);
    }

    // Without the status frames, which may come in the middle of a line.
    std::string output() {
        std::string text = qemu_.serial().output();
        for (size_t frame = 0; (frame = text.find("~{", frame)) != std::string::npos;) {
            const size_t end = text.find('\n', frame);
            text.erase(frame, end == std::string::npos ? end : end + 1 - frame);
        }
        return text;
    }

private:
    support::TemporaryFolder folder_;
    support::Qemu qemu_;
    size_t seen_ = 0;
};

TEST_P(Processes, TheUserShellPipesRedirectsAndOutlivesCtrlC) {
    const std::string control_c = "\x03";
    const std::string control_d = "\x04";
    Console console{arch()};
    console.type("", "darter> ");
    console.type("zones; exec sh\r", "/ $ ");
    console.type("mkdir d; cd d; echo 'one  two' > f; echo three >> f\r", "/d $ ");
    EXPECT_THAT(console.type("cat < f | grep two | wc\r", "$ "), HasSubstr("1 2 9\r"));
    console.type("cat > g\rtypo\x7f\x7f\x7fhis\r" + control_d, "$ ");
    EXPECT_THAT(console.type("wc f g\r", "$ "), HasSubstr("2 3 15 f\r\n1 1 5 g\r"));
    EXPECT_THAT(console.type("rm f g; cd ..; rm d; ls d\r", "/ $ "), HasSubstr("d: no such file"));
    EXPECT_THAT(console.type("echo x   y; echo | | wc\r", "$ "),
                testing::AllOf(HasSubstr("a command is missing"), Not(HasSubstr("x y"))));

    console.type("half a line", "half a line");
    console.type(control_c, "$ ");
    EXPECT_THAT(console.type("echo a   b\r", "$ "), HasSubstr("\na b\r"));
    console.type("crash spin; echo not   reached\r", "spinning");
    EXPECT_THAT(console.type(control_c, "$ "), Not(HasSubstr("not reached")));
    console.type("crash bomb\r", "too many processes");
    console.type(control_c, "$ ");

    // What is left in the background goes with the shell.
    console.type("sleep 1000 &\r", "$ ");
    EXPECT_THAT(console.type("exit 3\r", "darter> "), HasSubstr("ended with status 3"));
    console.type("exec crash bomb\r", "too many processes");
    EXPECT_THAT(console.type(control_c, "darter> "), HasSubstr("ended with status 130"));

    console.type("exec sh\r", "$ ");
    console.type("crash spin & wait\r", "spinning");
    for (int i = 0; i < 3; i++)
        console.type(control_c, "^C");
    console.type("", "darter> ");
    console.type("zones\r", "darter> ");
    expect_no_leak(console.output());
}

} // namespace
