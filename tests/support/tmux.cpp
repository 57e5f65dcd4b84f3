#include "tests/support/tmux.h"

#include <regex>

namespace support {

Tmux::Tmux(int columns, int rows, const std::string& directory) {
    command({"new-session", "-d", "-c", directory, "-x", std::to_string(columns), "-y",
             std::to_string(rows),
             "env -u NO_COLOR LC_ALL=C.UTF-8 HISTFILE= 'PS1=$?$ ' bash --norc"});
    await("0[$]");
}

Tmux::~Tmux() {
    try {
        run({"tmux", "-S", folder_ / "socket", "kill-server"});
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
    }
}

std::string Tmux::command(const Arguments& words) const {
    const Result result =
        run(Arguments{"tmux", "-u", "-f", "/dev/null", "-S", folder_ / "socket"} + words);
    if (result.status != 0)
        throw std::runtime_error{"tmux " + words[0] + ": " + result.err};
    return result.out;
}

void Tmux::press(const Arguments& keys) const {
    command(Arguments{"send-keys", "--"} + keys);
}

void Tmux::resize(int columns, int rows) const {
    command({"resize-window", "-x", std::to_string(columns), "-y", std::to_string(rows)});
}

std::string Tmux::screen(bool has_styles) const {
    return command({"capture-pane", has_styles ? "-pe" : "-p"});
}

std::string Tmux::await(const std::string& regex) const {
    const std::regex pattern{regex};
    std::string seen;
    if (!eventually([&] { return std::regex_search(seen = screen(), pattern); }))
        throw std::runtime_error{"the screen never had " + regex + ":\n" + seen};
    return seen;
}

std::string Tmux::variable(const std::string& name) const {
    return lines_of(command({"display-message", "-p", "#{" + name + "}"})).at(0);
}

} // namespace support
