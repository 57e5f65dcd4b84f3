// The timeline page: its picture, its tables, its pointer and its keys.

#include "tests/support/page_test.h"

namespace {

using support::Browser;
using support::SyntheticTrace;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Timeline = support::PageTest;
using MainPoints = support::PageTestInEach;
EACH_BROWSER(MainPoints);

TEST_P(MainPoints, SaysAtOnceWhichLockIsHotAndWhoWaitedForWhom) {
    open_contention();
    EXPECT_EQ(text("#summary"), "x86_64, 2 CPUs · 9 events · 8.00 µs");
    EXPECT_EQ(text("#headline span"), "Hottest lock: inode, 1 wait, 6.00 µs in all. "
                                      "Longest: waiter waited 6.00 µs for holder");
    EXPECT_EQ(text(".label b"), "inode|holder|waiter|idle/1|CPU 0|CPU 1|CPU 1 load");
    EXPECT_THAT(text("#locks td"), HasSubstr("inode mutex|2|1|6.00 µs|"));
}

TEST_F(Timeline, DrawsAWaitWithAPatternAndALineToItsHolder) {
    open_contention();
    const std::string ink = "ff30251c";
    EXPECT_EQ(pixels(place("holder", 5000, 1)),
              "ffe8b662,ffe8b662,ffe8b662,ffe8b662,ffe8b662,ffe8b662,ffe8b662,ffe8b662");
    EXPECT_THAT(
        pixels(place("waiter", 5000, 1)),
        AllOf(HasSubstr("ff3c8af0"), testing::ContainsRegex("ff2.5.a."))); // orange, striped
    Browser::Point line = place("waiter", 6000, 0);
    line.x -= 12; // it stands just before the hold ends
    EXPECT_THAT(pixels(line), HasSubstr(ink));
    browser_->click("#legend button:nth-last-child(2)");
    EXPECT_THAT(pixels(line), Not(HasSubstr(ink)));
}

TEST_P(MainPoints, AClickShowsCallersAndLeadsToLinkedEvents) {
    open_contention();
    browser_->click(place("waiter", 4000, 1));
    EXPECT_EQ(text("#details h2"), "waiter waits 6.00 µs for inode, held by holder");
    EXPECT_THAT(text("#details dd"),
                AllOf(HasSubstr("mutex_contend LOCK=0x1000 [inode]|kernel/synthetic"),
                      HasSubstr("|vop_read+33|sys_read+7|"), HasSubstr("timestamp 2000")));
    browser_->click("#links button");
    EXPECT_EQ(text("#details h2"), "holder holds inode for 5.00 µs");
    browser_->click("#next");
    browser_->click("#next");
    EXPECT_EQ(text("#links li"), "the woken thread runs: sched_switch in idle/1 synthetic.cpp:7");
    browser_->click("#previous");
    EXPECT_EQ(text("#details b"), "mutex_unlock");
}

TEST_P(MainPoints, ZoomsAndPansByMouse) {
    open_contention();
    const Browser::Point middle = place("waiter", 5000, 0);
    browser_->turn_wheel(middle, -400);
    EXPECT_EQ(text("#range"), "2.04 µs in view");
    browser_->drag({middle.x + 500, middle.y}, {middle.x - 500, middle.y});
    browser_->click(middle);
    EXPECT_EQ(text("#details h2"), "waiter: ready to run (wakeup) for 500 ns");
    browser_->click("#fit");
    EXPECT_EQ(text("#range"), "8.16 µs in view");
}

TEST_F(Timeline, MeasuresATimeAndRearrangesLanesByMouse) {
    open_contention();
    const double ruler = browser_->middle_of("#ruler").y;
    browser_->drag({place("waiter", 3000, 0).x, ruler}, {place("waiter", 7000, 0).x, ruler});
    browser_->click("#zoom-to");
    EXPECT_THAT(text("#range"), testing::ContainsRegex("^(3.99|4.00|4.01) "));

    // The protocol's mouse cannot drag and drop.
    browser_->evaluate("((labels, dataTransfer) => {"
                       "labels[2].dispatchEvent(new DragEvent('dragstart', {dataTransfer}));"
                       "labels[0].dispatchEvent(new DragEvent('drop', {dataTransfer}));"
                       "})(document.querySelectorAll('.label'), new DataTransfer())");
    browser_->click(".label.lock .hide");
    EXPECT_THAT(text(".label b"), testing::StartsWith("waiter|holder|idle/1"));
    browser_->click("#chooser-tab");
    browser_->click("#chooser input");
    EXPECT_THAT(text(".label b"), testing::StartsWith("waiter|inode|holder"));
}

TEST_P(MainPoints, WorksByKeyboardAlone) {
    open_contention();
    press({"+", "+", "-"});
    EXPECT_EQ(text("#range"), "4.08 µs in view");
    press({"0", "/"});
    browser_->type("VOP_read inode");
    press({"Enter"});
    EXPECT_EQ(text("#matches"), "1 of 3 events");
    press({"Enter", "Escape", "p", "p"});
    EXPECT_EQ(text("#details b"), "sched_sleep");
    EXPECT_EQ(text("#details h2"), "waiter: running for at least 1.00 µs");
    press({"p", "l"});
    EXPECT_EQ(text("#details h2"), "holder holds inode for 5.00 µs");

    press({"[", "ArrowDown", "h"});
    EXPECT_EQ(text(".label b"), "holder|waiter|idle/1|CPU 0|CPU 1|CPU 1 load");
    EXPECT_EQ(text("#chooser-tab"), "Lanes (1 hidden)");
    press({"H", "?"});
    EXPECT_THAT(text(".label b"), testing::StartsWith("holder|inode|waiter"));
    EXPECT_THAT(text("dialog[open]"), HasSubstr("zoom in"));
}

TEST_F(Timeline, TheTableAndTheGraphLeadToTheirMoments) {
    const SyntheticTrace::Value a{8, "a"};
    const SyntheticTrace::Value b{16, "b"};
    for (const auto& [thread, outer, inner] : {std::tuple{"ab", a, b}, std::tuple{"ba", b, a}}) {
        trace_.log({.thread = thread}, "spin_lock", {outer, "off"});
        trace_.log({.thread = thread}, "spin_lock", {inner, "off"});
        trace_.log({.thread = thread}, "spin_unlock", {inner});
        trace_.log({.thread = thread}, "spin_unlock", {outer});
    }
    trace_.log({.time = 1'000'000}, "test_seq");
    open();
    EXPECT_THAT(text("#findings:not([hidden]) h2"), HasSubstr("lock-order"));

    browser_->click("#tabs [value=order]");
    EXPECT_EQ(browser_->number("document.querySelectorAll('.edge.fault').length"), 2);
    browser_->evaluate("[...document.querySelectorAll('.edge')]"
                       ".find(edge => edge.textContent.startsWith('a ')).focus()");
    press({"Enter"});
    EXPECT_EQ(text("#details h2"), "ba holds a for 100 ns");
    EXPECT_EQ(text("#range"), "250 ns in view");

    browser_->click("#tabs [value=locks]");
    browser_->click("#locks .link");
    EXPECT_THAT(text("#details h2"), HasSubstr("for 300 ns"));
}

TEST_F(Timeline, TheGraphShowsADeadlockWhoseSecondLocksWereNeverGot) {
    const SyntheticTrace::Value a{8, "a"};
    const SyntheticTrace::Value b{16, "b"};
    trace_.log({0, "ab"}, "mutex_lock", {a});
    trace_.log({1, "ba"}, "mutex_lock", {b});
    trace_.log({0, "ab"}, "mutex_contend", {b});
    trace_.log({1, "ba"}, "mutex_contend", {a});
    open(true);
    EXPECT_EQ(text("#boot option"), "Boot 1: 1 finding|Boot 2: 1 finding");
    EXPECT_EQ(text(".edge.fault title"),
              "b (mutex) waited for while holding a (mutex): part of a deadlock|"
              "a (mutex) waited for while holding b (mutex): part of a deadlock");
}

TEST_F(Timeline, CountsOneWaitThoughItsLockIsFoundTakenTwice) {
    for (const char* event : {"mutex_contend", "mutex_contend", "mutex_lock"})
        trace_.log({}, event, {{8, "inode"}});
    open();
    EXPECT_THAT(text("#headline span"), HasSubstr("inode, 1 wait,"));
}

TEST_F(Timeline, TellsOfAPanicAndOfDamageThatNoGapCounts) {
    trace::Output output{folder_ / "trace.html"};
    const auto page = timeline::make_page(output);
    page->on_damage({7, 0, "<b>no kernel"});
    trace_.play(*page, ktr::Ending::panic);
    output.close();
    browser_->open(folder_ / "trace.html");
    EXPECT_EQ(text("#crash, .chip"),
              "The kernel panicked.|Damaged capture|What this trace cannot tell");
    EXPECT_THAT(text("#findings"),
                AllOf(HasSubstr("at line 7: <b>no kernel."), Not(HasSubstr("No findings."))));
}

TEST_F(Timeline, ShowsGapsAndNeverCallsSuchATraceClean) {
    trace_.switch_on({"mutex_*"});
    trace_.log({.time = 1000}, "mutex_lock", {{8, "inode"}});
    trace_.log({.time = 3000}, "mutex_lock", {{16, "buffer"}});
    trace_.gap(0, 1234);
    trace_.log({.time = 9000}, "mutex_unlock", {{8, "inode"}});
    open();
    EXPECT_THAT(text(".chip"), HasSubstr("1,234 events lost"));
    EXPECT_THAT(text("#findings"),
                AllOf(HasSubstr("could not know"), Not(HasSubstr("No findings."))));
    browser_->click(place("main", 2000, 1));
    EXPECT_THAT(text("#details"), AllOf(HasSubstr("main holds inode for at least 2.00 µs"),
                                        HasSubstr("does not show its end")));
    browser_->click(place("main", 2000, 0));
    EXPECT_THAT(text("#details h2"), HasSubstr("switches not traced"));
    browser_->click(place("main", 6000, 0));
    EXPECT_THAT(text("#details h2"), HasSubstr("1234 events lost"));
}

TEST_P(MainPoints, ListsEachGapAndLeadsToIt) {
    trace_.log({.time = 1000}, "test_seq");
    trace_.log({1, "other", "", "", 2000}, "test_seq");
    trace_.gap(1, 1234);
    trace_.log({1, "other", "", "", 3000}, "test_seq");
    trace_.log({.time = 7000}, "test_seq");
    trace_.gap(0, 5);
    trace_.log({.time = 7500}, "test_seq");
    trace_.log({.time = 9000}, "test_seq");
    open();
    browser_->click(".chip");
    EXPECT_EQ(text("#gaps:not([hidden]) td"),
              "CPU 1|1,234|1.000 µs|1.00 µs|CPU 0|5|6.000 µs|500 ns");
    const double top =
        browser_->number("document.getElementById('overview').getBoundingClientRect().top");
    const std::string alarm = "ff0047b3";
    EXPECT_THAT(pixels({place("main", 2500, 0).x, top + 5}, "overview"), HasSubstr(alarm));
    EXPECT_THAT(pixels({place("main", 5000, 0).x, top + 5}, "overview"), Not(HasSubstr(alarm)));
    browser_->click("#gaps tr:last-child .link");
    EXPECT_EQ(text("#details h2, #range"),
              "1.25 µs in view|CPU 0: 5 events lost, somewhere in this stretch");
}

TEST_P(MainPoints, TheAddressGivesTheSameMomentAfterAReloadAndAfterBack) {
    support::tell_of_contention(trace_);
    open(true);
    const auto moment = [] {
        return text("#range, #details h2, #matches, #tabs [aria-pressed=true]") +
               browser_->evaluate("document.getElementById('boot').value + "
                                  "document.getElementById('search').value");
    };
    const auto address_with = [](const std::string& part) {
        EXPECT_TRUE(support::eventually([&] {
            return support::contains(browser_->evaluate("location.hash"), part);
        })) << part;
        return browser_->evaluate("location.hash");
    };
    browser_->evaluate("(boots => { boots.selectedIndex = 1; boots.dispatchEvent(new "
                       "Event('change')); })(document.getElementById('boot'))");
    press({"/"});
    browser_->type("inode a*&");
    press({"Enter", "Escape"});
    browser_->click("#headline .link");
    press({"+"});
    browser_->click("#tabs [value=order]");
    const std::string address = address_with("tab=order");
    const std::string first = moment();
    EXPECT_THAT(first, AllOf(HasSubstr("4.08 µs in view"), HasSubstr("waiter waits"),
                             HasSubstr("Boot 2inode a*&")));

    browser_->open(folder_ / "trace.html" + address);
    EXPECT_EQ(moment(), first);
    browser_->click("#links .link");
    EXPECT_TRUE(
        support::eventually([&] { return browser_->evaluate("location.hash") != address; }));
    EXPECT_NE(moment(), first);
    browser_->evaluate("history.back()");
    EXPECT_TRUE(support::eventually([&] { return moment() == first; })) << moment();

    browser_->open(folder_ / "trace.html#boot=9&from=x&to=1e999&select=99_1_1&tab=story");
    EXPECT_EQ(moment(), "|8.16 µs in view|LocksBoot 1");
}

TEST_P(MainPoints, MeasuresBetweenTheTwoEventsWhereverTheyAre) {
    open_contention();
    press({"m"});
    EXPECT_THAT(text("#measure"), HasSubstr("Select an event first"));
    const Browser::Point start = place("waiter", 2000, 0);
    browser_->click(place("waiter", 4000, 1));
    press({"m", "l"});
    EXPECT_THAT(text("#measure"), HasSubstr("from 1.000 µs"));
    EXPECT_THAT(pixels({start.x - 4, place("CPU 0", 0, 0).y}), HasSubstr("ffa36700"));
    browser_->click(place("waiter", 8500, 1));
    press({"+", "+", "+", "a", "a", "a", "a", "a", "a", "a", "a", "a", "a", "m"});
    EXPECT_THAT(text("#measure"), testing::StartsWith("6.00 µs, from 1.000 µs to 7.000 µs"));
    press({"n", "m"});
    EXPECT_THAT(text("#measure"), testing::StartsWith("Measuring from 8.000 µs"));
    press({"Escape"});
    EXPECT_EQ(text("#measure"), "");
}

TEST_F(Timeline, AWaitBehindSeveralHoldersNamesEach) {
    const SyntheticTrace::Value lock{8, "inode"};
    trace_.log({0, "first", "", "", 1000}, "mutex_lock", {lock});
    trace_.log({1, "waiter", "", "", 2000}, "mutex_contend", {lock});
    trace_.log({0, "first", "", "", 3000}, "mutex_unlock", {lock});
    trace_.log({0, "second", "", "", 3500}, "mutex_lock", {lock});
    trace_.log({0, "second", "", "", 7500}, "mutex_unlock", {lock});
    trace_.log({1, "waiter", "", "", 8000}, "mutex_lock", {lock});
    open();
    EXPECT_EQ(text("#headline .link"), "waiter waited 6.00 µs behind 2 holders");
    EXPECT_EQ(text("#locks td:last-child"), "second and 1 more");
    browser_->click("#headline .link");
    EXPECT_EQ(
        text("#details h2"),
        "waiter waits 6.00 µs for inode, behind 2 holders: second for 4.00 µs, first for 1.00 µs");
}

TEST_F(Timeline, OnAPhoneNothingSticksOutAndAPinchZooms) {
    browser_->resize(390, 800);
    open_contention();
    browser_->click("#headline .link");
    browser_->click("#fit");
    EXPECT_LE(browser_->number("document.documentElement.scrollWidth"), 390);
    EXPECT_GE(browser_->number("document.getElementById('lanes').clientWidth"), 250);
    EXPECT_GE(browser_->number("document.getElementById('details').clientWidth"), 350);
    browser_->pinch(browser_->middle_of("#lanes"), 50, 200);
    EXPECT_EQ(text("#range"), "2.04 µs in view");
    EXPECT_THAT(text("#details h2"), HasSubstr("waiter waits")); // a pinch is no click
}

TEST_F(Timeline, FollowsADarkTheme) {
    open_contention();
    Browser::Point line = place("waiter", 6000, 0);
    line.x -= 12;
    browser_->prefer_theme("dark");
    EXPECT_EQ(browser_->evaluate("getComputedStyle(document.body).backgroundColor"),
              "rgb(21, 27, 34)");
    EXPECT_TRUE(support::eventually([&] { return support::contains(pixels(line), "fff0e9e3"); }))
        << pixels(line);
    browser_->prefer_theme("light");
}

TEST_P(MainPoints, ThePanelsAreResizedByADragOrByKeys) {
    open_contention();
    const auto size = [](const std::string& which) {
        return browser_->number("document.getElementById('details').client" + which);
    };
    const double width = size("Width");
    const double height = size("Height");
    const Browser::Point bar = browser_->middle_of("#above-panels");
    browser_->drag(bar, {bar.x, bar.y - 100});
    EXPECT_NEAR(size("Height"), height + 100, 1);
    browser_->evaluate("document.getElementById('beside-details').focus()");
    press({"ArrowUp"});
    EXPECT_NEAR(size("Width"), width + 24, 1);
}

TEST_P(MainPoints, NamesThatHoldMarkupStayText) {
    const std::string thread = "</script><img src=x onerror=alert(1)>";
    const std::string lock = "<!--<script>\"\\&amp;";
    support::tell_of_contention(trace_, thread, lock + "\xff");
    open();
    browser_->click("#headline .link");
    EXPECT_EQ(text("#details h2"), "waiter waits 6.00 µs for " + lock + "\\xff, held by " + thread);
    EXPECT_THAT(text("#locks"), AllOf(HasSubstr(lock), HasSubstr(thread)));
    EXPECT_EQ(browser_->number("document.querySelectorAll('img, script').length"), 2);
}

TEST_F(Timeline, OffersEachBootEvenWithNoEvents) {
    open(true);
    EXPECT_EQ(text("#boot:not([hidden]) option"), "Boot 1|Boot 2");
    browser_->evaluate("document.getElementById('boot').focus()");
    press({"Home", "B"});
    browser_->click("#lanes");
    press({"ArrowDown", "n", "l", "z", "m", "+"});
    EXPECT_THAT(text("#summary"), HasSubstr("0 events"));
}

} // namespace
