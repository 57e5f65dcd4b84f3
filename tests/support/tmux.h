// A terminal of a given size, with a shell in it, whose screen a test can read back.
#pragma once

#include "tests/support/process.h"

namespace support {

class Tmux {
public:
    Tmux(int columns, int rows, const std::string& directory);
    Tmux(const Tmux&) = delete;
    Tmux& operator=(const Tmux&) = delete;
    ~Tmux();

    // Each is a key's name, such as "Enter" or "C-x", or else text.
    void press(const Arguments& keys) const;
    void resize(int columns, int rows) const;

    // With `has_styles`, colours and the like are there as escape sequences.
    std::string screen(bool has_styles = false) const;
    // Waits until the screen matches, and gives it. Throws on a time-out.
    std::string await(const std::string& regex) const;
    // One of tmux's own, such as "alternate_on".
    std::string variable(const std::string& name) const;

private:
    std::string command(const Arguments& words) const;

    TemporaryFolder folder_; // for the socket of a server that is this object's alone
};

} // namespace support
