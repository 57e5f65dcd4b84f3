#include "tests/support/browser.h"

#include <cstdlib>

namespace support {
namespace {

using nlohmann::json;

std::string script_string(const std::string& text) {
    return json(text).dump();
}

} // namespace

bool under_ci() {
    const char* setting = std::getenv("CI");
    return setting != nullptr && std::string_view{setting} == "true";
}

bool Browser::is_installed(Kind kind) {
    const auto program = darter::find_program(kind == Kind::chromium ? "chromium" : "firefox-esr");
    return program && !program->starts_with("/snap/");
}

Browser::Browser(Kind kind) : driver_(kind == Kind::chromium ? start_chromium() : start_firefox()) {
    driver_->resize(USUAL_WIDTH, USUAL_HEIGHT);
}

double Browser::cpu_seconds() {
    const json reply = driver_->call("SystemInfo.getProcessInfo", json::object());
    double total = 0;
    for (const json& process : reply["processInfo"])
        total += process["cpuTime"].get<double>();
    return total;
}

void Browser::open(const std::string& path) {
    driver_->navigate("file://" + path);
    await_frame();
}

void Browser::resize(int width, int height) {
    driver_->resize(width, height);
    await_frame();
}

std::string Browser::evaluate(const std::string& expression) {
    return driver_->evaluate("Promise.resolve(" + expression + ").then(String)");
}

void Browser::await_frame() {
    evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))");
}

std::string Browser::text(const std::string& selector) {
    return evaluate("[...document.querySelectorAll(" + script_string(selector) +
                    ")].map(each => each.textContent).join('|')");
}

Browser::Point Browser::middle_of(const std::string& selector) {
    const std::string found = "document.querySelector(" + script_string(selector) + ")";
    evaluate(found + ".scrollIntoView({block: 'nearest', inline: 'nearest'})");
    json box = json::parse(evaluate("JSON.stringify(" + found + ".getBoundingClientRect())"));
    return {box["x"].get<double>() + box["width"].get<double>() / 2,
            box["y"].get<double>() + box["height"].get<double>() / 2};
}

void Browser::drag(Point from, Point to) {
    driver_->drag(from, to);
    await_frame();
}

void Browser::turn_wheel(Point point, int pixels) {
    driver_->turn_wheel(point, pixels);
    await_frame();
}

void Browser::press(const std::string& key) {
    driver_->press(key);
    await_frame();
}

void Browser::pinch(Point middle, double from, double to) {
    const auto touch = [&](const char* type, const std::vector<double>& offsets) {
        json fingers = json::array();
        for (const double offset : offsets)
            fingers.push_back({{"x", middle.x + offset}, {"y", middle.y}, {"id", fingers.size()}});
        driver_->call("Input.dispatchTouchEvent", {{"type", type}, {"touchPoints", fingers}});
        await_frame();
    };
    touch("touchStart", {-from / 2, from / 2});
    touch("touchMove", {-to / 2, to / 2});
    touch("touchEnd", {});
}

void Browser::prefer_theme(const std::string& theme) {
    const json wish{{"name", "prefers-color-scheme"}, {"value", theme}};
    driver_->call("Emulation.setEmulatedMedia", {{"features", json::array({wish})}});
    await_frame();
}

} // namespace support
