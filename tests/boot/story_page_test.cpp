// The timeline of checked code, in Chromium: the story of a schedule that `darter explore` printed,
// the names of variables on the lanes, and the checker's findings.

#include "tests/support/boot.h"
#include "tests/support/browser.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace {

using namespace support;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* SOURCE = R"(#include "kernel/mm/zone.h"
#include "kernel/sched/sleep.h"
#include "kernel/sched/thread.h"
#include "kernel/shell/command.h"
#include "kernel/sync/mutex.h"

static Mutex mutex{"mutex"};
static struct { int id, count; } table[3];
static void prepare(void*) {
    for (int i = 0; i < 20; i++) {
        mutex_lock(mutex);
        table[1].id = i;
        mutex_unlock(mutex);
    }
    table[2].count = 7; // </script><img src=x onerror=alert(1)>
}
static void use(void*) {
    mutex_lock(mutex);
    const int id = table[1].id;
    mutex_unlock(mutex);
    table[2].count += id;
}
static bool racy(uint32_t) {
    Thread* first = thread_spawn("<img src=x>", prepare);
    Thread* second = thread_spawn("user", use);
    thread_join(*first);
    thread_join(*second);
    return true;
}
static bool careless(uint32_t overruns) {
    static Zone nodes;
    zinit(nodes, "nodes", sizeof(int));
    int* node = znew<int>(nodes);
    if (overruns == 0) {
        zfree(nodes, node);
        return tsleep(node, "nothing"), true;
    }
    return node[1] == 0;
}
WORKLOAD(racy, "racy", 0, "");
WORKLOAD(careless, "careless", 0, "");
)";

class CheckedPage : public testing::Test {
protected:
    static void TearDownTestSuite() { browser_.reset(); }

    void SetUp() override {
        DARTER_NEEDS_BROWSER();
        if (!browser_)
            browser_ = std::make_unique<Browser>();
        write_file(folder_ / "mine.cpp", SOURCE);
    }

    void TearDown() override {
        if (browser_) {
            EXPECT_THAT(browser_->complaints(), testing::IsEmpty());
        }
    }

    Result darter(const Arguments& arguments) const {
        return run_darter(arguments, {.directory = folder_.path()});
    }

    void open_failed_run(const Arguments& arguments) const {
        const Result run = darter(arguments + Arguments{"--", "--format", "html", "-o", "p.html"});
        ASSERT_EQ(run.status, 1) << run;
        browser_->open(folder_ / "p.html");
    }

    static std::string text(const std::string& selector) { return browser_->text(selector); }

    // All the text that is drawn on the canvases after that key.
    static std::string drawn_after(const std::string& key) {
        browser_->evaluate("window.drawn = [], CanvasRenderingContext2D.prototype.fillText = "
                           "(text) => drawn.push(text), 0");
        browser_->press(key);
        return browser_->evaluate("drawn.join('|')");
    }

    static inline std::unique_ptr<Browser> browser_;
    const TemporaryFolder folder_;
};

TEST_F(CheckedPage, TheExplorersCommandOpensOnItsStoryAndEachRowLeadsToItsEvent) {
    const Result search =
        darter({"explore", "--with", "mine.cpp", "-c", "run racy", "--json", "verdict"});
    ASSERT_EQ(search.status, 1) << search;
    const auto verdict = nlohmann::json::parse(read_file(folder_ / "verdict"));
    const auto command = verdict["replay"].get<Arguments>();
    ASSERT_NO_FATAL_FAILURE(open_failed_run(Arguments{command.begin() + 1, command.end()} +
                                            Arguments{"--save", "capture"}));

    EXPECT_EQ(text("#lead"), "race: nothing orders two accesses to table[2].count");
    EXPECT_EQ(text("#tabs [aria-pressed=true]"), "Story");
    EXPECT_THAT(text("#story:not([hidden]) th"), HasSubstr("|<img src=x>|user|"));
    EXPECT_EQ(text("#story .marked td:first-child"), "mine.cpp:15|mine.cpp:21");
    EXPECT_THAT(text("#story .marked"),
                AllOf(HasSubstr("writes table[2].count=7"),
                      HasSubstr("// </script><img src=x onerror=alert(1)>")));
    EXPECT_EQ(browser_->number("document.querySelectorAll('img, script').length"), 2);
    EXPECT_THAT(text("#story [aria-current=true].marked"), StartsWith("mine.cpp:21"));

    size_t row = 0;
    size_t folds = 0;
    for (const auto& line : verdict["findings"][0]["story"]) {
        const std::string selector = "#story tbody tr:nth-child(" + std::to_string(++row) + ")";
        const std::string range = text("#range");
        browser_->click(selector);
        if (line.contains("folded")) {
            folds++;
            EXPECT_THAT(text(selector), HasSubstr(line["folded"].dump() + " more step"));
            EXPECT_NE(text("#range"), range);
            continue;
        }
        const auto thread = line["thread"].get<std::string>();
        const auto column =
            std::to_string(browser_->number("[...document.querySelectorAll('#story th')].findIndex("
                                            "(heading) => heading.textContent === '" +
                                            thread + "')") +
                           1);
        EXPECT_EQ(text(selector + " td:nth-child(" + column.substr(0, 1) + ")"), line["what"]);
        EXPECT_EQ(text(selector + "[aria-current=true] td:first-child"), line["source"]);
        EXPECT_EQ(text(".label.selected b"), thread);
        EXPECT_THAT(text("#details .frame"), HasSubstr(line["source"].get<std::string>()));
    }
    EXPECT_EQ(browser_->number("document.querySelectorAll('#story tbody tr').length"), row);
    EXPECT_GT(folds, 0U);
    EXPECT_THAT(drawn_after("z"), HasSubstr("table[2].count"));

    // A capture may come from anywhere, so ktrdump quotes only the very file that was compiled.
    write_file(folder_ / "mine.cpp", read_file(folder_ / "mine.cpp") + "// edited\n");
    const Result dump =
        run_ktrdump({"--format", "html", "-o", "p.html", "capture"}, {.directory = folder_.path()});
    ASSERT_EQ(dump.status, 0) << dump;
    browser_->open(folder_ / "p.html");
    EXPECT_THAT(text("#story:not([hidden]) .marked"),
                AllOf(HasSubstr("mine.cpp:15"), Not(HasSubstr("onerror"))));
}

TEST_F(CheckedPage, LeadsWithAnOverrunAndDoesNotCallItAPanic) {
    ASSERT_NO_FATAL_FAILURE(open_failed_run({"run", "--with", "mine.cpp", "-c", "run careless 1"}));
    EXPECT_THAT(text("#lead"), AllOf(StartsWith("out-of-bounds: "), HasSubstr("nodes")));
    EXPECT_EQ(text("#crash"), "The kernel was stopped.");
    EXPECT_THAT(text("#headline, #findings"), Not(HasSubstr("panic")));
    EXPECT_EQ(text("#story-tab:not([hidden]), #tabs [aria-pressed=true]"), "Findings (1)");
    EXPECT_THAT(text("#findings li .path"), StartsWith("mine.cpp:38"));
    browser_->click("#lead");
    EXPECT_THAT(text("#details dd"), StartsWith("check_bounds "));
}

TEST_F(CheckedPage, LeadsWithAStuckThreadAndDoesNotCallItAPanic) {
    ASSERT_NO_FATAL_FAILURE(open_failed_run({"run", "--with", "mine.cpp", "-c", "run careless 0"}));
    EXPECT_THAT(text("#lead"), StartsWith("stuck: "));
    EXPECT_EQ(text("#crash"), "The kernel got stuck.");
    EXPECT_THAT(text("#headline, #findings"),
                AllOf(HasSubstr("mine.cpp:36"), Not(HasSubstr("panic"))));
}

} // namespace
