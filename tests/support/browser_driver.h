// What a Browser needs of the program behind it: one headless tab, kept off the network.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace support {

struct Point {
    double x;
    double y;
};

class BrowserDriver {
public:
    BrowserDriver() = default;
    BrowserDriver(const BrowserDriver&) = delete;
    BrowserDriver& operator=(const BrowserDriver&) = delete;
    virtual ~BrowserDriver() = default;

    // Loads it anew, even if only the part after # differs.
    virtual void navigate(const std::string& url) = 0;
    // The expression gives a promise of a string.
    virtual std::string evaluate(const std::string& expression) = 0;
    virtual void resize(int width, int height) = 0;

    virtual void drag(Point from, Point to) = 0;
    virtual void turn_wheel(Point point, int pixels) = 0;
    virtual void press(const std::string& key) = 0;
    virtual void type(const std::string& text) = 0;

    // A command of the browser's own protocol.
    virtual nlohmann::json call(const std::string& method, const nlohmann::json& parameters) = 0;

    std::vector<std::string> complaints;
};

std::unique_ptr<BrowserDriver> start_chromium();
std::unique_ptr<BrowserDriver> start_firefox();

} // namespace support
