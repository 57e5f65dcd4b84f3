// No false alarm and no spoiled file, however a run ends and wherever its outputs go.

#include "tests/support/boot.h"

#include <csignal>
#include <filesystem>
#include <gmock/gmock.h>
#include <regex>

namespace {

using namespace support;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

constexpr const char* FLOOD = "ktr enable test_seq; run flood 4000000000";

class Outputs : public testing::Test {
protected:
    Result shell(const std::string& script) const {
        return run({"bash", "-c", script},
                   {.directory = folder.path(),
                    .environment = {"PATH=" + build_path("bin") + ":" + std::getenv("PATH")}});
    }

    std::string saved(const std::string& commands) const {
        const Result result = run_darter({"run", "--seed", "0", "--save", capture, "-c", commands});
        EXPECT_EQ(result.status, 0) << result;
        return read_file(capture);
    }

    std::vector<std::string> files() const {
        std::vector<std::string> names;
        for (const auto& entry : fs::directory_iterator{folder.path()})
            names.push_back(entry.path().filename());
        std::ranges::sort(names);
        return names;
    }

    TemporaryFolder folder;
    const std::string capture = folder / "capture";
    const std::string page = folder / "page";
};

TEST_F(Outputs, ACrashAtAnyByteOfAFrameIsNoDamage) {
    const std::string whole = saved("run pmap 1");
    const std::string rows = run_ktrdump({"-a", capture}).out;
    const size_t start = whole.find("~{1E") != whole.npos ? whole.find("~{1E") : whole.find("~{2E");
    const size_t end = whole.find('}', start);
    for (const size_t cut : {start + 1, start + 2, start + 3, start + 40, end, end + 1, end + 2}) {
        write_file(capture, whole.substr(0, cut) + "\r\n~|\r\n" + whole.substr(start));
        const Result result = run_ktrdump({"-a", capture});
        EXPECT_EQ(result.status, 0) << result;
        EXPECT_EQ(result.out, rows) << cut - start;
    }
}

TEST_F(Outputs, TheWatchdogDuringAFloodIsNoDamage) {
    run_darter({"run", "--seed", "0", "--cpus", "1", "--option", "watchdog=200", "--save", capture,
                "-c", FLOOD, "--", "-o", "/dev/null"});
    const Result result = run_ktrdump({"-o", "/dev/null", capture});
    EXPECT_EQ(result.status, 0) << result;
}

TEST_F(Outputs, ASignalLeavesAWholeCaptureAndAPage) {
    for (const int signal : {SIGINT, SIGTERM}) {
        fs::remove(capture);
        fs::remove(page);
        Session darter = Session::piped(
            {"bash", "-c", "exec \"$@\" 2>&1", "-", build_path("bin/darter"), "run", "--cpus", "1",
             "--save", capture, "-c", FLOOD, "--", "--format", "html", "-o", page});
        ASSERT_TRUE(
            eventually([&] { return fs::exists(capture) && fs::file_size(capture) > 50'000; }));
        darter.child().signal(signal);
        EXPECT_EQ(darter.finish(), 128 + signal);
        EXPECT_THAT(darter.output(), HasSubstr(signal == SIGINT ? "interrupted" : "by a signal"));
        EXPECT_THAT(read_file(page), HasSubstr("</html>"));
        EXPECT_THAT(read_file(capture), testing::ContainsRegex("[}\n]\r?$"));
        EXPECT_EQ(run_ktrdump({"-o", "/dev/null", capture}).status, 0);
    }
}

TEST_F(Outputs, ASignalToKtrdumpOnAPipeLeavesAPageAndSaysSo) {
    Session ktrdump =
        Session::piped({"bash", "-c", "exec \"$@\" 2>&1", "-", build_path("bin/ktrdump"),
                        "--console", "--format", "html", "-o", page, "-"});
    const std::string whole = saved("run pmap 1");
    ktrdump.send(whole.substr(0, whole.size() - 20) + "\n");
    ASSERT_TRUE(ktrdump.expect("pmap: mapped"));
    ktrdump.child().signal(SIGTERM);
    EXPECT_EQ(ktrdump.finish(), 128 + SIGTERM);
    EXPECT_THAT(ktrdump.output(), HasSubstr("stopped by a signal"));
    EXPECT_THAT(read_file(page), HasSubstr("</html>"));
}

TEST_F(Outputs, AFailedWriteLeavesTheOldFileAndNothingElse) {
    saved("run pmap 200");
    write_file(page, "the old one");
    for (const std::string format : {"html", "perfetto", "schedgraph", "csv"}) {
        const Result result =
            shell("ulimit -f 20; ktrdump --format " + format + " -o page capture");
        EXPECT_EQ(result.status, 2) << result;
        EXPECT_THAT(result.err, HasSubstr("cannot write page"));
        EXPECT_EQ(read_file(page), "the old one");
        EXPECT_THAT(files(), testing::ElementsAre("capture", "page"));
    }
    const Result linked = shell("chmod 640 page; ln -s page link; ktrdump --locks -o link capture; "
                                "test -L link && stat -c %a page");
    EXPECT_EQ(linked.out, "640\n") << linked;
    EXPECT_THAT(read_file(page), HasSubstr("acquired"));
}

TEST_F(Outputs, SeveralLongFilesMayBeWrittenInOneFolderAtOnce) {
    saved("run contend 2000");
    const Result result = shell("ktrdump --format ctf -o ctf capture && ls -A ctf");
    EXPECT_EQ(result.out, "cpu0\ncpu1\ncpu2\ncpu3\nmetadata\n") << result;
}

TEST_F(Outputs, NoTwoOfThemAndNoInputMayBeOneFile) {
    saved("run pmap 1");
    ASSERT_EQ(shell("echo 'int main(){}' >a.c; ln capture hard; ln -s new dangling").status, 0);
    const std::string before = read_file(capture) + read_file(folder / "a.c");
    for (const char* command :
         {"darter run --save new -- -o new", "darter run --save new --save-core ./new",
          "darter run --save-disk dangling --save new", "darter run --pack hard --save capture",
          "darter run --replay capture --save hard", "darter run --with a.c --save a.c",
          "darter run --save capture -- --diff hard", "darter run --save capture >>capture",
          "darter explore --with a.c --json a.c", "darter lab grade race --from a.c --json a.c",
          "ktrdump capture -o hard", "ktrdump capture >>hard", "ktrdump -o capture <capture"}) {
        const Result result = shell(command);
        EXPECT_EQ(result.status, 2) << command;
        EXPECT_THAT(result.err, HasSubstr("would overwrite")) << command;
        EXPECT_EQ(read_file(capture) + read_file(folder / "a.c"), before) << command;
        EXPECT_FALSE(fs::exists(folder / "new")) << command;
    }
    EXPECT_EQ(shell("darter run --seed 0 --save /dev/null -- -o /dev/null").status, 0);
}

TEST_F(Outputs, ACaptureIsFinishedThoughNobodyReadsTheRows) {
    const std::string whole = saved("run pmap 2000");
    const Result result = shell("darter run --seed 0 --save cut -c 'run pmap 2000' | head -1");
    EXPECT_THAT(result.err, HasSubstr("the run goes on"));
    EXPECT_TRUE(read_file(folder / "cut") == whole);
}

std::string wrapped(const std::string& text, size_t width, const std::string& line_break) {
    std::string result;
    for (const std::string& line : lines_of(text)) {
        for (size_t at = 0; at < line.size(); at += width)
            result += (at == 0 ? "" : line_break) + line.substr(at, width);
        result += "\n";
    }
    return result;
}

TEST_F(Outputs, ARewrittenCaptureIsCalledThat) {
    const std::string whole = saved("run pmap 200");
    const auto replaced = [](const std::string& text, const char* from, const char* to) {
        return std::regex_replace(text, std::regex{from}, to);
    };
    for (const std::string& text : {wrapped(whole, 72, "\n> "), wrapped(whole, 998, "\r\n "),
                                    replaced(replaced(whole, "&", "&amp;"), "<", "&lt;"),
                                    wrapped(replaced(whole, "=", "=3D"), 75, "=\r\n")}) {
        write_file(capture, text);
        const Result result = run_ktrdump({capture});
        EXPECT_GE(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr("may have rewritten the text: send the capture's file"));
        EXPECT_THAT(result.err, Not(HasSubstr("baud")));
    }
    std::string flipped = whole;
    flipped[whole.size() / 2] ^= 1;
    write_file(capture, flipped);
    EXPECT_THAT(run_ktrdump({capture}).err, Not(HasSubstr("rewritten")));
}

TEST_F(Outputs, AQemuThatIsTooOldIsNamedAtOnce) {
    write_file(folder / "qemu-system-x86_64",
               "#!/bin/sh\n[ \"$1\" = --version ] || exec sleep 100\n"
               "echo 'QEMU emulator version 4.2.1'\n");
    const Result result = shell("chmod +x qemu*; PATH=$PWD:$PATH darter run");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("version 4.2.1, which is too old: Darter needs 6.0"));
}

TEST_F(Outputs, LimitsAreNamed) {
    EXPECT_THAT(boot("i386", "run fork 4294967295", {"--seed", "0"}).err,
                HasSubstr("from 0 to 2147483647"));
    saved("ktr enable *; run fork 40");
    shell("for i in $(seq 300); do cat capture; done >long");
    for (int kib = 8000; kib < 20000; kib += 1700) { // so that it runs out in several places
        const Result result =
            shell("ulimit -d " + std::to_string(kib) + "; ktrdump --format html -o page long");
        EXPECT_EQ(result.status, 2) << kib;
        EXPECT_THAT(result.err, HasSubstr("ktrdump: out of memory"));
    }
}

TEST_F(Outputs, SchedgraphsComesWithTheRateToGiveIt) {
    saved("run pmap 1");
    EXPECT_THAT(run_ktrdump({"--format", "schedgraph", capture}).err,
                HasSubstr("the TSC ran at 1 GHz. Tell schedgraph so: schedgraph.py FILE 1\n"));
}

} // namespace
