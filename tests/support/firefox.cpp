// Firefox, through its Marionette protocol: each message is its length, a colon, and JSON.

#include <netinet/in.h>
#include <sys/socket.h>

#include <filesystem>
#include <map>

#include "tests/support/browser_driver.h"
#include "tests/support/process.h"

namespace support {
namespace {

using nlohmann::json;

// Firefox picks a free port, and says which in its profile. With no DNS it can reach nothing.
constexpr const char* PREFERENCES = R"(user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
)";

Session start_in(const std::string& profile) {
    write_file(profile + "/user.js", PREFERENCES);
    return Session::piped({"sh", "-c", R"(exec "$@" 2>&1)", "sh", "env", "HOME=" + profile,
                           "firefox-esr", "--headless", "--marionette", "--no-remote", "--profile",
                           profile});
}

darter::Descriptor connect_to(const std::string& profile) {
    const std::string announcement = profile + "/MarionetteActivePort";
    if (!eventually([&] {
            return std::filesystem::exists(announcement) && !read_file(announcement).empty();
        }))
        throw std::runtime_error("firefox did not start");
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(std::stoi(read_file(announcement)));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    darter::Descriptor line{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
        darter::throw_errno("cannot connect to firefox");
    return line;
}

class Firefox final : public BrowserDriver {
public:
    Firefox() : firefox_(start_in(profile_.path())), line_(connect_to(profile_.path())) {
        receive(); // its greeting
        call("WebDriver:NewSession", json::object());
        call("WebDriver:SetTimeouts", {{"script", 1000 * PATIENCE.count()}});
    }

    ~Firefox() override {
        try {
            call("Marionette:Quit", json::object());
            firefox_.finish();
        } catch (const std::exception&) {
            // It has gone already, or its Child ends it.
        }
    }

    json call(const std::string& method, const json& parameters) override {
        const std::string message = json::array({0, ++last_id_, method, parameters}).dump();
        darter::write_all(line_.get(), std::to_string(message.size()) + ":" + message, "firefox");
        const json reply = receive();
        if (!reply[2].is_null())
            throw std::runtime_error(method + ": " + reply[2].dump());
        return reply[3];
    }

    void navigate(const std::string& url) override {
        for (const std::string& each : {std::string{"about:blank"}, url})
            call("WebDriver:Navigate", {{"url", each}});
    }

    std::string evaluate(const std::string& expression) override {
        return call("WebDriver:ExecuteScript",
                    {{"script", "return " + expression}, {"args", json::array()}})["value"];
    }

    // The window is larger than the page by its bars.
    void resize(int width, int height) override {
        const auto bars = [this](const char* size) {
            return std::stoi(evaluate(std::string{"String(window.outer"} + size +
                                      " - window.inner" + size + ")"));
        };
        call("WebDriver:SetWindowRect",
             {{"width", width + bars("Width")}, {"height", height + bars("Height")}});
    }

    void drag(Point from, Point to) override {
        perform("pointer", {at("pointerMove", from),
                            {{"type", "pointerDown"}, {"button", 0}},
                            at("pointerMove", to),
                            {{"type", "pointerUp"}, {"button", 0}}});
    }

    void turn_wheel(Point point, int pixels) override {
        json turn = at("scroll", point);
        turn.update({{"deltaX", 0}, {"deltaY", pixels}});
        perform("wheel", json::array({turn}));
    }

    void press(const std::string& key) override {
        const std::map<std::string, std::string> codes{{"Enter", "\ue006"},
                                                       {"Escape", "\ue00c"},
                                                       {"Home", "\ue011"},
                                                       {"ArrowUp", "\ue013"},
                                                       {"ArrowDown", "\ue015"}};
        const std::string value = key.size() == 1 ? key : codes.at(key);
        perform("key",
                {{{"type", "keyDown"}, {"value", value}}, {{"type", "keyUp"}, {"value", value}}});
    }

    void type(const std::string& text) override {
        for (const char character : text)
            press({character});
    }

private:
    static json at(const char* type, Point point) {
        return {{"type", type}, {"x", std::lround(point.x)}, {"y", std::lround(point.y)}};
    }

    // Releasing them keeps two clicks from being a double one.
    void perform(const std::string& device, const json& actions) {
        call(
            "WebDriver:PerformActions",
            {{"actions", json::array({{{"type", device}, {"id", device}, {"actions", actions}}})}});
        call("WebDriver:ReleaseActions", json::object());
    }

    json receive() {
        size_t colon = 0;
        while ((colon = unread_.find(':')) == std::string::npos ||
               unread_.size() <= colon + std::stoul(unread_)) {
            const std::string bytes =
                darter::wait_readable(line_.get(), darter::Clock::now() + PATIENCE)
                    ? darter::read_some(line_.get())
                    : "";
            if (bytes.empty())
                throw std::runtime_error("firefox no longer answers");
            unread_ += bytes;
        }
        const size_t length = std::stoul(unread_);
        json message = json::parse(unread_.substr(colon + 1, length));
        unread_.erase(0, colon + 1 + length);
        return message;
    }

    TemporaryFolder profile_;
    Session firefox_;
    darter::Descriptor line_;
    std::string unread_;
    int last_id_ = 0;
};

} // namespace

std::unique_ptr<BrowserDriver> start_firefox() {
    return std::make_unique<Firefox>();
}

} // namespace support
