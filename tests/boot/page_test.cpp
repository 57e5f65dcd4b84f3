// The timeline page of real runs: crashes, calls down to the disk, and the source.

#include "tests/support/page_test.h"

namespace {

using support::Arguments;
using support::Browser;
using support::operator+;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class RealPage : public support::PageTestInEach {
protected:
    static void TearDownTestSuite() {
        PageTest::TearDownTestSuite();
        captures_.reset();
    }

    // Both browsers get the same run.
    static std::string capture(const std::string& name, const Arguments& arguments) {
        if (!captures_)
            captures_.emplace();
        std::string path = *captures_ / name;
        if (!std::filesystem::exists(path))
            support::run(Arguments{support::build_path("bin/darter"), "run", "--save", path} +
                             arguments,
                         {.directory = captures_->path()});
        return path;
    }

    void open(const std::string& path) {
        const auto made = support::run({support::build_path("bin/ktrdump"), "--format", "html",
                                        "-o", folder_ / "page.html", path},
                                       {.directory = captures_->path()});
        ASSERT_EQ(made.status, 0) << made;
        browser_->open(folder_ / "page.html");
    }

    static int count_of(const std::string& query) {
        press({"/"});
        browser_->type(query);
        press({"Enter", "Escape"});
        std::string words = text("#matches");
        std::erase(words, ',');
        return std::stoi(words.substr(words.find(" of ") + 1 == 0 ? 0 : words.find(" of ") + 4));
    }

    // Whether all of it is in sight, within the panel that holds it.
    static bool is_whole(const std::string& selector) {
        return browser_->evaluate("(part => { const box = part.getBoundingClientRect(); const "
                                  "panel = part.closest('.panel').getBoundingClientRect();"
                                  "return box.width > 0 && box.right <= panel.right + 1 && "
                                  "box.bottom <= panel.bottom + 1; })(document.querySelector('" +
                                  selector + "'))") == "true";
    }

    static inline std::optional<support::TemporaryFolder> captures_;
};
EACH_BROWSER(RealPage);

TEST_P(RealPage, AHangShowsItsReasonItsBacktraceAndItsPlace) {
    const std::string hung =
        capture("hang", {"--seed", "0", "--option", "watchdog=200", "-c", "run pmap 1; run hang"});
    open(hung);
    EXPECT_EQ(browser_->evaluate("document.title"), "run pmap 1; run hang – Darter timeline");
    EXPECT_THAT(text("#crash"), ContainsRegex("^The kernel hung: .*watchdog"));
    press({"Escape"});
    browser_->click("#crash");
    EXPECT_THAT(text("#details .path"),
                ContainsRegex("hang at kernel/workloads/crash.cpp:[0-9]+.run_workload at"));
    EXPECT_THAT(text("#details mark"), ContainsRegex("cpu_relax|for \\(;;\\)"));
    EXPECT_EQ(text(".label.selected b"), "shell");
    press({"0"});
    const double top =
        browser_->number("document.querySelector('.label.selected').getBoundingClientRect().top");
    EXPECT_THAT(pixels({place("shell", 9000, 0).x - 4, top + 18}), HasSubstr("ff0047b3"));

    const std::string fine = capture("fine", {"--seed", "1", "-c", "run contend 3"});
    support::write_file(folder_ / "both", support::read_file(fine) + support::read_file(hung));
    open(folder_ / "both");
    EXPECT_EQ(text("#crash, .chip.fault"), "In boot 2, the kernel hung");
    browser_->click(".chip.fault");
    EXPECT_THAT(text("#details h2"), HasSubstr("The kernel hung"));
}

TEST_P(RealPage, APanicLeadsTheHeadlineAsAFinding) {
    open(capture("panic", {"--seed", "0", "-c", "run pmap 1; panic"}));
    EXPECT_EQ(text("#lead, #crash"), "panic: asked for in the shell|The kernel panicked.");
    press({"Escape"});
    browser_->click("#lead");
    EXPECT_THAT(text("#details"), HasSubstr("panic_now at kernel/workloads/crash.cpp"));
}

TEST_P(RealPage, AWaitThatNeverEndedSaysHowLongItHadLasted) {
    capture("fine", {"--seed", "1", "-c", "run contend 3"});
    support::write_file(*captures_ / "stuck.cpp", R"(#include "kernel/shell/command.h"
#include "kernel/sync/mutex.h"
#include "kernel/sched/sleep.h"
#include "kernel/sched/thread.h"
#include "kernel/base/panic.h"
Mutex gate{"gate"};
bool stuck(uint32_t) {
    const MutexGuard guard{gate};
    thread_spawn("late", [](void*) { const MutexGuard never{gate}; }, nullptr);
    sleep_for(milliseconds(300));
    panic("enough");
}
WORKLOAD(stuck, "stuck", 0, "");
)");
    const std::string path = capture("stuck", {"--with", "stuck.cpp", "--unchecked", "--seed", "0",
                                               "-c", "ktr enable mutex_*; run stuck"});
    open(path);
    ASSERT_EQ(count_of("mutex_contend gate"), 1);
    EXPECT_THAT(text("#details h2"),
                ContainsRegex("late never got gate, held by shell; it had waited (29|30)[0-9] ms"));
    EXPECT_THAT(text("#details mark"), HasSubstr("MutexGuard never"));

    const std::string code = support::read_file(*captures_ / "stuck.cpp");
    support::write_file(*captures_ / "stuck.cpp", "\n" + code);
    open(path);
    count_of("mutex_contend gate");
    EXPECT_THAT(text("#details figure"),
                AllOf(HasSubstr("stuck.cpp is not the version"), Not(HasSubstr("MutexGuard"))));
}

TEST_P(RealPage, ThreeKeysLeadFromAReadToItsInterrupt) {
    open(capture("read",
                 {"-c", "ktr enable syscall_* vfs_* io_* bus_* intr_*; exec wc /disk/BOOT.ENV"}));
    ASSERT_GT(count_of("syscall_enter NAME=read"), 0);
    EXPECT_THAT(text("#details h2"), ContainsRegex("^wc: system call \\(read = [0-9]+\\) for"));
    press({"l"});
    EXPECT_THAT(text("#details h2"), HasSubstr("file operation (vfs_read"));
    press({"l"});
    std::smatch request;
    const std::string heading = text("#details h2");
    ASSERT_TRUE(std::regex_search(heading, request, std::regex{"disk request .read (REQ=[0-9]+)"}))
        << heading;
    press({"l"});
    EXPECT_THAT(text("#details dd"), HasSubstr("bus_interrupt " + request.str(1) + " "));

    ASSERT_GT(count_of("io_queued REQ=1?"), 0);
    EXPECT_EQ(count_of("io_queued REQ=1"), 1);
    EXPECT_GT(count_of("io_queued REQ=1*"), 1);
}

TEST_P(RealPage, SearchFindsWhatIsShownAndASmallScreenCutsNothingOff) {
    browser_->resize(1280, 720);
    open(capture("contend", {"--seed", "1", "-c", "ktr enable *; run contend 200"}));
    const int gets = count_of("tokens_get add_one");
    EXPECT_EQ(gets, 800);
    const std::string line = text("#details figcaption");
    EXPECT_THAT(line, ContainsRegex("^kernel/workloads/contend.cpp:[0-9]+ in add_one$"));
    EXPECT_THAT(text("#details mark"), HasSubstr("TokenGuard guard{counter_token}"));
    const std::string place =
        line.substr(line.find("contend"), line.find(' ') - line.find("contend"));
    EXPECT_EQ(count_of("tokens_get " + place), gets);
    EXPECT_EQ(count_of("tokens_get " + place.substr(0, place.size() - 1)), 0);
    EXPECT_EQ(count_of("tokens_get add_one TokenGuard::TokenGuard"), gets);
    EXPECT_GE(count_of("tokens_* add_one"), 2 * gets);

    browser_->evaluate("document.getElementById('details').scrollTop = 99");
    browser_->click("#headline .link");
    EXPECT_EQ(browser_->number("document.getElementById('details').scrollTop"), 0);
    EXPECT_THAT(text("#links li:first-child"), ContainsRegex("holder.*[.]cpp:[0-9]+$"));
    EXPECT_TRUE(is_whole("#links li"));
    EXPECT_TRUE(is_whole("#locks th:last-child"));
    browser_->click("#tabs [value=order]");
    EXPECT_TRUE(is_whole("#order svg"));
}

} // namespace
