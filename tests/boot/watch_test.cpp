// The full-screen view, driven in tmux and judged by the screen.

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <regex>
#include <thread>

#include "tests/support/tmux.h"

namespace {

using namespace support;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string DARTER = build_path("bin/darter");
const std::string KTRDUMP = build_path("bin/ktrdump");

struct Size {
    int columns;
    int rows;
};

class Watch : public testing::Test {
protected:
    std::string capture(const Arguments& arguments) const {
        run(Arguments{DARTER, "run", "--save", folder_ / "a.ktr"} + arguments);
        return read_file(folder_ / "a.ktr");
    }

    // The process that the shell in the terminal has started.
    static std::string job_in(const Tmux& terminal) {
        return lines_of(run({"pgrep", "-P", terminal.variable("pane_pid")}).out).at(0);
    }

    TemporaryFolder folder_;
};

class WatchAtEachSize : public Watch, public testing::WithParamInterface<Size> {
protected:
    Tmux terminal_{GetParam().columns, GetParam().rows, folder_.path()};
};
INSTANTIATE_TEST_SUITE_P(, WatchAtEachSize, testing::Values(Size{80, 24}, Size{200, 50}),
                         [](const auto& each) { return std::to_string(each.param.columns); });

TEST_P(WatchAtEachSize, ALectureOnQemu) {
    terminal_.press({DARTER + " run", "Enter"});
    terminal_.await(
        R"(pmap_remove_pages\S* +zfree\S* +tokens_get +mappings\n[^]*Ctrl-X.\ndarter>\n[^]*F1 keys +0 lost)");

    terminal_.press({"run contend 3", "Enter"});
    terminal_.await("contend: total 12\ndarter>");
    terminal_.press({"Tab", "l", "counter", "Enter", "e", "tokens_get,tokens_rel*", "Enter"});
    terminal_.await(
        R"(lock=counter +24 rows[^]*contend/\d +contend_member\+\d+ +add_one\+\d+ +tokens_get +counter\n)");
    terminal_.press({"t", "contend/2", "Enter"});
    terminal_.await("thread=contend/2.* 6 rows");
    terminal_.press({"Home", "Enter"});
    terminal_.await(
        R"(caller1: add_one at kernel/workloads/contend.cpp:\d+\n[^]*> +\d+ +const TokenGuard guard)");
    terminal_.press({"q", "t", "C-u", "Enter", "2"});
    terminal_.await(R"(Threads[^]*\| contend/\d +\| contend/\d)");
    terminal_.press({"3"});
    terminal_.await(R"(counter \(token\) +12 )");
    terminal_.press({"Tab", "run contend 2", "Enter"});
    terminal_.await(R"(counter \(token\) +20 )");

    terminal_.press({"Tab", "1", "x", "Tab", "ls /bin", "Enter"});
    terminal_.await(R"(darter> ls /bin\n +\d+ +cat\n[^]* wc\ndarter>)");
    terminal_.press({"Tab", "s", "Enter"});
    terminal_.await("Wrote the capture to trace.ktr");
    terminal_.press({"s", "trace.ktr", "Enter"});
    terminal_.await("Not written: .*exists");
    terminal_.press({"w", "Enter"});
    terminal_.await("Wrote the timeline to trace.html");
    EXPECT_THAT(read_file(folder_ / "trace.html"), HasSubstr("run contend 2"));
    const Result saved = run({KTRDUMP, "--locks", folder_ / "trace.ktr"});
    EXPECT_EQ(saved.status, 0) << saved;
    EXPECT_THAT(saved.out, ContainsRegex("counter.* 20 "));

    terminal_.press({"Tab", "panic", "Enter"});
    terminal_.await(
        "the kernel panicked +1 finding[^]*panic_now.* at kernel/workloads/crash.cpp[^]*q quit");
    terminal_.press({"q"});
    terminal_.await("panic: asked for in the shell[^]*\n1[$]");
    EXPECT_EQ(terminal_.variable("alternate_on"), "0");
}

TEST_P(WatchAtEachSize, ASerialLineThatPlaysACapture) {
    const std::string bytes =
        capture({"--seed", "1", "-c", "ktr enable *; run abba; run contend 3"});
    const darter::Descriptor line{posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)};
    ASSERT_EQ(unlockpt(line.get()), 0);
    terminal_.press({KTRDUMP + " --watch " + ptsname(line.get()), "Enter"});
    terminal_.await("No event has come yet");

    terminal_.press({"help", "Enter"});
    std::string typed;
    while (!typed.ends_with("\r") &&
           darter::wait_readable(line.get(), darter::Clock::now() + PATIENCE))
        typed += darter::read_some(line.get());
    EXPECT_EQ(typed, "help\r");

    // All but the ending, so that the finding must appear while the kernel seems to run.
    const size_t ending = bytes.rfind("~{");
    darter::write_all(line.get(), bytes.substr(0, ending), "the line");
    terminal_.await("1 finding[^]*contend: total 12");
    terminal_.press({"Tab", "4"});
    terminal_.await("lock-order");
    darter::write_all(line.get(), bytes.substr(ending), "the line");
    terminal_.press({"1"});
    const size_t rows = lines_of(run({KTRDUMP, "-q", folder_ / "a.ktr"}).out).size();
    terminal_.await(fmt::format("ended.* {} rows", rows));

    terminal_.press({"Home", "/", "add_one*tokens_rel", "Enter", "Enter"});
    terminal_.await("Source[^]*tokens_release[^]*caller1: add_one");
    terminal_.press({"q", "/", "nothing such", "Enter"});
    terminal_.await("PAUSED[^]*No row has nothing such");
    terminal_.press({"p", "c", "add_one", "Enter", "e", "*_get", "Enter"});
    EXPECT_THAT(terminal_.await("caller=add_one +12 rows"), Not(HasSubstr("PAUSED")));
    terminal_.press({"q"});
    terminal_.await("--watch[^]*\n0[$]");
}

TEST_F(Watch, FollowsAResizeAndHonoursNoColor) {
    capture({"--seed", "0", "-c", "run pmap 4"});
    const Tmux terminal{80, 24, folder_.path()};
    const std::string colour = "\x1b\\[[0-9;]*3[0-7]m";
    terminal.press({KTRDUMP + " --watch a.ktr", "Enter"});
    EXPECT_THAT(terminal.await("ended[^]*0 lost"), Not(HasSubstr("seconds")));
    EXPECT_THAT(terminal.screen(true), ContainsRegex(colour));
    terminal.resize(160, 40);
    terminal.await("seconds +cpu(.*\n){38}.{150,}0 lost");
    terminal.resize(20, 5);
    terminal.await("The view needs");
    terminal.resize(80, 24);
    terminal.press({"q"});
    terminal.await("\n0[$]");
    terminal.press({"NO_COLOR=1 " + KTRDUMP + " --watch a.ktr", "Enter"});
    terminal.await("ended[^]*0 lost");
    EXPECT_THAT(terminal.screen(true), Not(ContainsRegex(colour)));
}

TEST_F(Watch, HoweverItEndsTheTerminalIsRestored) {
    capture({"--seed", "0", "-c", "run pmap 1"});
    for (const int signal : {SIGTERM, SIGINT, SIGSEGV, SIGKILL}) {
        const Tmux terminal{80, 24, folder_.path()};
        terminal.press({"ulimit -c 0; " + KTRDUMP + " --watch a.ktr", "Enter"});
        terminal.await("ended[^]*0 lost");
        kill(std::stoi(job_in(terminal)), signal);
        EXPECT_TRUE(eventually([&] {
            return terminal.variable("alternate_on") == "0" &&
                   terminal.variable("cursor_flag") == "1";
        })) << signal;
    }
}

TEST_F(Watch, WhatItCannotShowIsRefusedWithTheCause) {
    write_file(folder_ / "notes", "no trace here\n");
    EXPECT_THAT(run({KTRDUMP, "--watch", folder_ / "notes"}).err, HasSubstr("needs a terminal"));
    const Tmux terminal{200, 24, folder_.path()};
    terminal.press({KTRDUMP + " --watch notes", "Enter"});
    terminal.await("no trace in 14 bytes[^]*\n2[$]");
    EXPECT_EQ(terminal.variable("alternate_on"), "0");
}

TEST_F(Watch, InAFloodKeysAnswerAndMemoryStopsGrowing) {
    const Tmux terminal{120, 30, folder_.path()};
    terminal.press({DARTER + " run --shell --cpus 1", "Enter"});
    terminal.await("darter>");
    terminal.press({"ktr enable test_seq; run flood 4000000000", "Enter"});
    const auto kib_after = [&](uint64_t rows) {
        const std::regex older{R"((\d+) older not kept)"};
        std::smatch found;
        for (std::string screen;
             !std::regex_search(screen, found, older) || std::stoull(found[1]) < rows;)
            screen = terminal.await("older not kept");
        const std::string status = read_file("/proc/" + job_in(terminal) + "/status");
        return std::stol(status.substr(status.find("RssAnon:") + 8));
    };
    const long early = kib_after(50'000);
    // Rows that were kept would take 160 bytes each.
    EXPECT_LT(kib_after(full_tests() ? 3'000'000 : 300'000), early + 3000);
    terminal.press({"Tab", "p"});
    terminal.await(R"(PAUSED[^]*test_seq[^]* [1-9]\d* lost)");
    terminal.press({"?"});
    terminal.await("a column for each thread");
    terminal.press({"C-x"});
    terminal.await(R"(\d+ events were lost.\n0[$])");
}

} // namespace
