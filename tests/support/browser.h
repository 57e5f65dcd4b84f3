// A headless Chromium or Firefox with one tab, kept off the network.
// Input goes in as real mouse and key events. Each call returns after the frame that follows it.
#pragma once

#include "tests/support/browser_driver.h"
#include "tests/support/process.h"

namespace support {

class Browser {
public:
    using Point = support::Point;
    enum class Kind : uint8_t { chromium, firefox };
    static constexpr int USUAL_WIDTH = 1400;
    static constexpr int USUAL_HEIGHT = 900;

    // Ubuntu's are snaps, which the tests cannot use.
    static bool is_installed(Kind kind = Kind::chromium);

    explicit Browser(Kind kind = Kind::chromium);

    void resize(int width, int height);
    void open(const std::string& path);

    // Awaits the value of a JavaScript expression, and gives it as a string. Throws if it throws.
    std::string evaluate(const std::string& expression);
    double number(const std::string& expression) { return std::stod(evaluate(expression)); }
    // Of every element that matches, joined by '|'.
    std::string text(const std::string& selector);
    Point middle_of(const std::string& selector);

    void click(Point point) { drag(point, point); }
    void click(const std::string& selector) { click(middle_of(selector)); }
    void drag(Point from, Point to);
    void turn_wheel(Point point, int pixels);
    // A character, or a name such as "Enter" or "ArrowDown".
    void press(const std::string& key);
    void type(const std::string& text) { driver_->type(text); }

    // The rest are Chromium's only. Two fingers go from so many pixels apart to so many.
    void pinch(Point middle, double from, double to);
    // "light" or "dark"
    void prefer_theme(const std::string& theme);
    // Used so far by all its processes.
    double cpu_seconds();

    // The console's messages, exceptions, and whatever the page asked for beyond its own file.
    const std::vector<std::string>& complaints() const { return driver_->complaints; }

private:
    void await_frame();

    std::unique_ptr<BrowserDriver> driver_;
};

// Under CI=true a missing browser is a failure, so that the page cannot go untested unnoticed.
#define DARTER_NEEDS_BROWSER(...)                                                                  \
    if (!support::Browser::is_installed(__VA_ARGS__) && !support::under_ci())                      \
    GTEST_SKIP() << "that browser is not on PATH, so the timeline page is not tested in it"

bool under_ci();

} // namespace support
