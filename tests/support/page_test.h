// For tests of the timeline page, which use it as a reader would: by mouse and keys, and judged by
// what it shows. In Chromium each also holds that the page logs no error and fetches nothing.
#pragma once

#include <gmock/gmock.h>

#include "host-tools/timeline/page.h"
#include "tests/support/browser.h"
#include "tests/support/stories.h"

namespace support {

class PageTest : public testing::Test {
protected:
    static void TearDownTestSuite() {
        browser_ = nullptr;
        browsers_.clear();
    }

    virtual Browser::Kind browser_kind() const { return Browser::Kind::chromium; }

    void SetUp() override {
        DARTER_NEEDS_BROWSER(browser_kind());
        browser_ = &browsers_.try_emplace(browser_kind(), browser_kind()).first->second;
        browser_->resize(Browser::USUAL_WIDTH, Browser::USUAL_HEIGHT);
    }

    void TearDown() override {
        if (browser_) {
            EXPECT_THAT(browser_->complaints(), testing::IsEmpty());
        }
    }

    void open(bool twice = false) {
        const std::string path = folder_.path() + "/trace.html";
        trace::Output output{path};
        const auto page = timeline::make_page(output);
        twice ? play_twice(trace_, *page) : trace_.play(*page);
        output.close();
        browser_->open(path);
    }

    void open_contention() {
        tell_of_contention(trace_);
        open();
    }

    // Where a time of tell_of_contention() is, in a lane's first or second row, while all is in
    // view.
    static Browser::Point place(const std::string& lane, double time, int row) {
        const std::string box = "document.getElementById('lanes').getBoundingClientRect()";
        const double share = ((time - 1000) / 8000 + 0.01) / 1.02;
        const double top = browser_->number("document.querySelector('.label[title^=\"" + lane +
                                            " \"]').getBoundingClientRect().top");
        return {browser_->number(box + ".left") + share * browser_->number(box + ".width"),
                top + 10 + 16 * row};
    }

    // The colours of eight pixels of the picture, from there rightwards.
    static std::string pixels(Browser::Point at, const std::string& canvas = "lanes") {
        return browser_->evaluate(
            "(canvas => { const box = canvas.getBoundingClientRect();"
            "const copy = new OffscreenCanvas(8, 1).getContext('2d');"
            "copy.drawImage(canvas, Math.round(box.left - " +
            std::to_string(at.x) + "), Math.round(box.top - " + std::to_string(at.y) +
            "));"
            "return [...new Uint32Array(copy.getImageData(0, 0, 8, 1).data.buffer)]"
            ".map(abgr => abgr.toString(16)); })(document.getElementById('" +
            canvas + "'))");
    }

    static std::string text(const std::string& selector) { return browser_->text(selector); }

    static void press(std::initializer_list<std::string> keys) {
        for (const std::string& key : keys)
            browser_->press(key);
    }

    static inline std::map<Browser::Kind, Browser> browsers_;
    static inline Browser* browser_;
    TemporaryFolder folder_;
    SyntheticTrace trace_{{}, 2};
};

// Instantiate it with EACH_BROWSER.
class PageTestInEach : public PageTest, public testing::WithParamInterface<Browser::Kind> {
    Browser::Kind browser_kind() const override { return GetParam(); }
};

#define EACH_BROWSER(suite)                                                                        \
    INSTANTIATE_TEST_SUITE_P(                                                                      \
        , suite, testing::Values(Browser::Kind::chromium, Browser::Kind::firefox),                 \
        [](const auto& each) { return each.index == 0 ? "chromium" : "firefox"; })

} // namespace support
