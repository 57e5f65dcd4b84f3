// Chromium, through its DevTools protocol.

#include <unistd.h>

#include "tests/support/browser_driver.h"
#include "tests/support/process.h"

namespace support {
namespace {

using nlohmann::json;

Arguments chromium_command(const std::string& profile) {
    // The protocol's pipe is descriptors 3 and 4.
    Arguments command{"sh", "-c", R"(exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1)", "sh"};
    command = command + Arguments{"chromium",
                                  "--headless",
                                  "--remote-debugging-pipe",
                                  "--user-data-dir=" + profile,
                                  "--disable-gpu",
                                  "--disable-quic",
                                  "--disable-background-networking",
                                  "--disable-component-update",
                                  "--disable-extensions",
                                  "--disable-sync",
                                  "--no-first-run",
                                  "--host-resolver-rules=MAP * ~NOTFOUND"};
    if (geteuid() == 0) // it will not start otherwise
        command.emplace_back("--no-sandbox");
    return command + Arguments{"about:blank"};
}

class Chromium final : public BrowserDriver {
public:
    Chromium() : chromium_(Session::piped(chromium_command(profile_.path()))) {
        const json tab = call("Target.createTarget", {{"url", "about:blank"}});
        tab_ = call("Target.attachToTarget",
                    {{"targetId", tab["targetId"]}, {"flatten", true}})["sessionId"];
        for (const std::string domain : {"Page", "Runtime", "Log", "Network"})
            call(domain + ".enable", json::object());
    }

    // Killed, it would leave its helpers writing in the profile as that is removed.
    ~Chromium() override {
        try {
            send("Browser.close", json::object());
            chromium_.finish();
        } catch (const std::exception&) {
            // It has gone already, or its Child ends it.
        }
    }

    json call(const std::string& method, const json& parameters) override {
        send(method, parameters);
        json reply;
        while (reply = receive(), reply.value("id", 0) != last_id_) {
        }
        if (reply.contains("error"))
            throw std::runtime_error(method + ": " + reply["error"].dump());
        return reply["result"];
    }

    void navigate(const std::string& url) override {
        url_ = url.substr(0, url.find('#'));
        for (const std::string& each : {std::string{"about:blank"}, url}) {
            loaded_ = false;
            call("Page.navigate", {{"url", each}});
            while (!loaded_)
                receive();
        }
    }

    std::string evaluate(const std::string& expression) override {
        json reply = call("Runtime.evaluate", {{"expression", expression}, {"awaitPromise", true}});
        if (reply.contains("exceptionDetails"))
            throw std::runtime_error(expression + ": " + reply["exceptionDetails"].dump());
        return reply["result"]["value"];
    }

    void resize(int width, int height) override {
        call("Emulation.setDeviceMetricsOverride",
             {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}});
    }

    void drag(Point from, Point to) override {
        for (const auto& [type, point, buttons] :
             {std::tuple{"mousePressed", from, 1}, {"mouseMoved", to, 1}, {"mouseReleased", to, 0}})
            call("Input.dispatchMouseEvent", {{"type", type},
                                              {"x", point.x},
                                              {"y", point.y},
                                              {"button", "left"},
                                              {"buttons", buttons},
                                              {"clickCount", 1}});
    }

    void turn_wheel(Point point, int pixels) override {
        call("Input.dispatchMouseEvent", {{"type", "mouseWheel"},
                                          {"x", point.x},
                                          {"y", point.y},
                                          {"deltaX", 0},
                                          {"deltaY", pixels}});
    }

    void press(const std::string& key) override {
        const std::string text = key == "Enter" ? "\r" : key.size() == 1 ? key : "";
        call("Input.dispatchKeyEvent", {{"type", "keyDown"}, {"key", key}, {"text", text}});
        call("Input.dispatchKeyEvent", {{"type", "keyUp"}, {"key", key}});
    }

    void type(const std::string& text) override { call("Input.insertText", {{"text", text}}); }

private:
    void send(const std::string& method, const json& parameters) {
        json message{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
        if (!tab_.empty() && !method.starts_with("SystemInfo.") && !method.starts_with("Browser."))
            message["sessionId"] = tab_;
        chromium_.send(message.dump() + '\0');
    }

    json receive() {
        size_t end = 0;
        while ((end = chromium_.output().find('\0', read_)) == std::string::npos) {
            if (!chromium_.read_more())
                throw std::runtime_error("chromium did not start, or no longer answers");
        }
        json message = json::parse(chromium_.output().substr(read_, end - read_));
        read_ = end + 1;
        notice(message.value("method", ""), message["params"]);
        return message;
    }

    void notice(const std::string& method, json& details) {
        if (method == "Page.loadEventFired")
            loaded_ = true;
        const bool fetches = method == "Network.requestWillBeSent" &&
                             details["request"]["url"] != url_ &&
                             details["request"]["url"] != "data:,";
        if (fetches || method == "Runtime.exceptionThrown" ||
            method == "Runtime.consoleAPICalled" || method == "Log.entryAdded")
            complaints.push_back(method + " " + details.dump());
    }

    TemporaryFolder profile_;
    Session chromium_;
    std::string tab_;
    std::string url_;
    bool loaded_ = false;
    int last_id_ = 0;
    size_t read_ = 0;
};

} // namespace

std::unique_ptr<BrowserDriver> start_chromium() {
    return std::make_unique<Chromium>();
}

} // namespace support
