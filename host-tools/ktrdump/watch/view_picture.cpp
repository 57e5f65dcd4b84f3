// The whole screen: the trace's pane above, the shell's below, and a line at the foot.

#include <fmt/core.h>

#include "host-tools/ktrdump/watch/lock_text.h"
#include "host-tools/ktrdump/watch/view.h"
#include "host-tools/trace/escape.h"

namespace ktrdump::watch {
namespace {

constexpr size_t SMALLEST_WIDTH = 40;
constexpr size_t SMALLEST_HEIGHT = 10;
constexpr size_t SMALLEST_PAGE = 3;
constexpr size_t BARS = 3; // two titles and the foot

constexpr const char* KEYS = R"(Tab        between the shell and the trace   1  the rows
p, Space   pause, or follow again            2  a column for each thread
Up, Down   select a row; PgUp, PgDn, Home    3  the lock table
End        follow the newest row             4  the findings
Enter      the row's source; Esc goes back   s  save the capture
/  n  N    find; the next, the one before    w  write the timeline page
e t l c    only this event, thread, lock     [  scroll the shell back; ] on
           or caller: globs, with commas     q  quit; in the shell, Ctrl-X
f          only this, as any of the four     Ctrl-C   stop the kernel's command
x          clear the filters                 Ctrl-\   get out of a hung kernel

caller1 called the function that logged the event, and caller2 called caller1.
A ~ marks text that is cut: Enter shows all of a row.)";

// The pane that has the keys stands out.
Line bar(std::vector<Piece> pieces, size_t width, bool has_keys) {
    Line line{std::move(pieces), has_keys};
    size_t used = 0;
    for (const Piece& piece : line.pieces)
        used += width_of(piece.text);
    line.pieces.push_back(
        {std::string(width - std::min(used, width), has_keys ? ' ' : '-'), Style::faint});
    return line;
}

// As many as fit, and always the last.
std::string hints_within(const std::vector<std::string>& hints, size_t room) {
    std::string text;
    for (const std::string& hint : hints) {
        if (&hint == &hints.back() || text.size() + hint.size() + hints.back().size() + 3 <= room)
            text += "  " + hint;
    }
    return text;
}

} // namespace

Line View::title(size_t width) const {
    constexpr const char* NAMES[] = {"Trace", "Threads", "Locks", "Findings", "Source", "Keys"};
    std::vector<Piece> pieces{
        {fmt::format(" {} ", NAMES[static_cast<size_t>(page_)]), Style::strong}};
    if (pane_.is_paused() && shows_rows())
        pieces.push_back({" PAUSED ", Style::name});
    if (!model_.ending().empty())
        pieces.push_back(
            {" " + model_.ending() + " ", model_.has_crashed() ? Style::warning : Style::plain});
    if (const size_t count = model_.findings().count; count != 0)
        pieces.push_back({fmt::format(" {} finding{}{} ", count, count == 1 ? "" : "s",
                                      page_ == Page::findings ? "" : " (key 4)"),
                          Style::warning});
    if (!shows_rows())
        return bar(std::move(pieces), width, !is_in_shell_);
    for (size_t kind = 0; kind < RowFilters::KINDS; kind++) {
        if (const std::string& globs = model_.history.filters().globs[kind]; !globs.empty())
            pieces.push_back(
                {fmt::format(" {}={} ", RowFilters::NAMES[kind], trace::terminal_text(globs)),
                 Style::name});
    }
    pieces.push_back({" " + pane_.position() + " "});
    return bar(std::move(pieces), width, !is_in_shell_);
}

Lines View::text_of_page(size_t width) const {
    switch (page_) {
    case Page::locks:
        return lock_lines(model_.locks(), width);
    case Page::findings:
        return wrapped(model_.findings().text, width);
    case Page::source:
        return with_source(source_row_, width);
    default:
        return wrapped(KEYS, width);
    }
}

Lines View::page(size_t width, size_t height) {
    page_height_ = static_cast<ptrdiff_t>(height) - 1;
    if (shows_rows())
        return pane_.lines(width, height, page_ == Page::threads);
    Lines lines = text_of_page(width);
    const ptrdiff_t too_many = std::max<ptrdiff_t>(std::ssize(lines) - page_height_ - 1, 0);
    scrolled_ = std::clamp<ptrdiff_t>(scrolled_, 0, too_many);
    const auto first = lines.begin() + (page_ == Page::locks ? 1 : 0); // whose heading stays
    lines.erase(first, first + scrolled_);
    if (scrolled_ < too_many)
        lines[height - 1] = {
            {{fmt::format("({} more lines: Down, PgDn)", too_many - scrolled_ + 1), Style::faint}}};
    return lines;
}

Line View::foot(size_t width) const {
    const trace::Summary& summary = model_.summary();
    std::string losses = fmt::format("{} lost", summary.lost);
    if (summary.damages != 0)
        losses += ", damaged";
    const size_t room = width - losses.size() - 2;
    std::string text;
    if (question_)
        text = " " + trace::terminal_text(question_->label + ": " + question_->text);
    else if (!message_.empty())
        text = " " + trace::terminal_text(message_);
    else if (is_in_shell_)
        text = hints_within({"Tab trace and its keys", "Ctrl-X quit", "Ctrl-C stop", "PgUp scroll",
                             "F1 keys"},
                            room)
                   .substr(1);
    else
        text =
            hints_within({has_shell() ? "Tab shell" : "q quit", "p pause", "/ find", "f filter",
                          "1-4 view", "s save", "w html", "Enter source",
                          "e t l c only this event, thread, lock, caller", "x all rows", "? keys"},
                         room)
                .substr(1);
    // Of a long answer, the end is what is being typed.
    while (question_ && width_of(text) >= room)
        text.erase(0, 1);
    const bool is_whole = summary.lost == 0 && summary.damages == 0;
    text = fitted(text, std::min(width_of(text), room));
    return {{{text, question_ || !message_.empty() ? Style::strong : Style::plain},
             {std::string(room + 1 - width_of(text), ' ')},
             {losses, is_whole ? Style::plain : Style::warning}}};
}

Picture View::picture(size_t width, size_t height) {
    if (width < SMALLEST_WIDTH || height < SMALLEST_HEIGHT)
        return {wrapped(
            fmt::format("The view needs {} by {}. Ctrl-X quits.", SMALLEST_WIDTH, SMALLEST_HEIGHT),
            width)};
    // While it has the keys, or a crash to show, the shell's pane grows to hold its latest answer.
    const size_t room = height - BARS;
    const bool may_grow =
        is_in_shell_ || (model_.has_crashed() && shows_rows() && !pane_.is_paused());
    const size_t wanted = may_grow ? model_.shell.wanted_height(width) : 0;
    const size_t least = shows_rows() ? room / 4 : room / 7;
    const size_t shell_height =
        wanted + SMALLEST_PAGE <= room ? std::max(wanted, least) : room * 2 / 3;
    shell_height_ = static_cast<ptrdiff_t>(std::max<size_t>(shell_height, 2));

    Picture picture{page(width, room - shell_height)};
    Lines& lines = picture.lines;
    lines.resize(room - shell_height);
    lines.insert(lines.begin(), title(width));

    const Picture shell = model_.shell.picture(width, shell_height);
    const size_t back = model_.shell.lines_back();
    lines.push_back(bar({{has_shell() ? " Shell " : " Console ", Style::strong},
                         {back != 0 ? fmt::format(" {} lines back ", back) : ""}},
                        width, is_in_shell_));
    if (is_in_shell_ && shell.cursor)
        picture.cursor = {lines.size() + shell.cursor->line, shell.cursor->column};
    lines.insert(lines.end(), shell.lines.begin(), shell.lines.end());
    lines.resize(height - 1);

    lines.push_back(foot(width));
    if (question_)
        picture.cursor = {height - 1, width_of(lines.back().pieces[0].text)};
    return picture;
}

} // namespace ktrdump::watch
