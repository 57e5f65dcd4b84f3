#include "host-tools/ktrdump/watch/screen.h"

#include <poll.h>
#include <unistd.h>

#include <clocale>

#define NCURSES_NOMACROS 1
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>
#undef lines // which, with `columns`, stands for a capability of the terminal

namespace ktrdump::watch {
namespace {

constexpr int ESCAPE_MILLISECONDS = 50; // until an Esc is known to be no start of another key

struct Look {
    short colour; // -1 is the terminal's own
    attr_t attributes;
};

// In the order of Style. Each colour can be read on black and on white.
constexpr Look LOOKS[] = {{-1, A_NORMAL},
                          {-1, A_DIM},
                          {-1, A_BOLD},
                          {COLOR_CYAN, A_NORMAL},
                          {COLOR_GREEN, A_NORMAL},
                          {COLOR_MAGENTA, A_BOLD},
                          {COLOR_RED, A_BOLD}};

bool is_coloured = false;

// What ncurses would send as it ends, for when a signal gives it no chance.
std::string farewell() {
    static std::string bytes;
    bytes.clear();
    for (const char* capability : {"sgr0", "rmcup", "rmkx", "cnorm"}) {
        if (const char* text = tigetstr(capability))
            tputs(text, 1, [](int byte) { return bytes += static_cast<char>(byte), byte; });
    }
    return bytes;
}

void show_line(const Line& line, size_t room) {
    const attr_t selection = line.is_selected ? A_REVERSE : A_NORMAL;
    for (const Piece& piece : line.pieces) {
        const auto style = static_cast<short>(piece.style);
        const size_t width = std::min(width_of(piece.text), room);
        const bool shows_colour = is_coloured && !line.is_selected;
        wattr_set(stdscr, LOOKS[style].attributes | selection, shows_colour ? style : short{0},
                  nullptr);
        waddwstr(stdscr, widened(fitted(piece.text, width)).c_str());
        room -= width;
    }
    wattr_set(stdscr, selection, 0, nullptr);
    waddstr(stdscr, std::string(room, ' ').c_str());
}

} // namespace

bool Screen::is_possible() {
    int error = 0;
    return darter::is_interactive() && setupterm(nullptr, STDOUT_FILENO, &error) == OK &&
           tigetstr("cup") != nullptr;
}

Screen::Screen() : terminal_{farewell()} {
    std::setlocale(LC_CTYPE, "");
    initscr();
    raw();
    noecho();
    nonl();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_MILLISECONDS);
    const char* no_colour = std::getenv("NO_COLOR");
    is_coloured = has_colors() && (no_colour == nullptr || *no_colour == '\0');
    if (!is_coloured)
        return;
    start_color();
    use_default_colors();
    for (size_t style = 1; style < std::size(LOOKS); style++)
        init_pair(static_cast<short>(style), LOOKS[style].colour, -1);
}

Screen::~Screen() {
    endwin();
}

size_t Screen::width() {
    return COLS;
}

size_t Screen::height() {
    return LINES;
}

void Screen::show(const Picture& picture) {
    for (size_t row = 0; row < height(); row++) {
        wmove(stdscr, static_cast<int>(row), 0);
        show_line(row < picture.lines.size() ? picture.lines[row] : Line{}, width());
    }
    curs_set(picture.cursor ? 1 : 0);
    if (const auto& cursor = picture.cursor)
        wmove(stdscr, static_cast<int>(cursor->line), static_cast<int>(cursor->column));
    wrefresh(stdscr);
}

std::optional<int> Screen::key(std::chrono::milliseconds most) {
    constexpr std::pair<int, int> KEYS[] = {
        {KEY_UP, UP},         {KEY_DOWN, DOWN},       {KEY_LEFT, LEFT},      {KEY_RIGHT, RIGHT},
        {KEY_PPAGE, PAGE_UP}, {KEY_NPAGE, PAGE_DOWN}, {KEY_HOME, HOME},      {KEY_END, END},
        {KEY_DC, DELETE},     {KEY_F(1), F1},         {KEY_BACKSPACE, '\b'}, {KEY_ENTER, '\r'}};
    wtimeout(stdscr, static_cast<int>(most.count()));
    const int code = wgetch(stdscr);
    if (code == ERR)
        return std::nullopt;
    for (const auto& [theirs, ours] : KEYS) {
        if (code == theirs)
            return ours;
    }
    return code <= UINT8_MAX ? code : OTHER;
}

bool Screen::has_hung_up() {
    pollfd keyboard{STDIN_FILENO, 0, 0};
    return poll(&keyboard, 1, 0) > 0;
}

} // namespace ktrdump::watch
