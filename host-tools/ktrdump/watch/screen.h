// The terminal, through ncurses. It is put back as it was, however the program ends.
#pragma once

#include <chrono>
#include <optional>

#include "host-tools/darter/system/raw_terminal.h"
#include "host-tools/ktrdump/watch/text.h"

namespace ktrdump::watch {

// A key is a byte, or one of these.
enum Key : uint16_t {
    UP = 256,
    DOWN,
    LEFT,
    RIGHT,
    PAGE_UP,
    PAGE_DOWN,
    HOME,
    END,
    DELETE,
    F1,
    OTHER
};

struct Picture {
    struct Cursor {
        size_t line;
        size_t column;
    };

    Lines lines; // from the top of the screen
    std::optional<Cursor> cursor{};
};

class Screen {
public:
    // Whether a person is there, at a terminal that can move its cursor.
    static bool is_possible();

    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    static size_t width();
    static size_t height();
    static void show(const Picture& picture);
    // Waits so long for a key. A change of size gives OTHER.
    static std::optional<int> key(std::chrono::milliseconds most);
    static bool has_hung_up();

private:
    darter::RawTerminal terminal_;
};

} // namespace ktrdump::watch
