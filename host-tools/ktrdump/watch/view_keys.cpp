// What each key does. docs/watching.md lists them, as does the page that ? opens.

#include <unistd.h>

#include <filesystem>

#include <fmt/core.h>

#include "host-tools/ktrdump/watch/view.h"

namespace ktrdump::watch {
namespace {

constexpr int control(char letter) {
    return letter & 0x1f;
}

constexpr int ESCAPE = control('[');
constexpr int RUB_OUT = 0x7f;
constexpr ptrdiff_t ALL_THE_WAY = INT32_MAX;
constexpr size_t LONGEST_ANSWER = 4096;

// What a terminal would send to the kernel's line editor.
std::string bytes_of(int key) {
    constexpr std::pair<Key, const char*> SEQUENCES[] = {
        {UP, "\x1b[A"},   {DOWN, "\x1b[B"}, {RIGHT, "\x1b[C"},  {LEFT, "\x1b[D"},
        {HOME, "\x1b[H"}, {END, "\x1b[F"},  {DELETE, "\x1b[3~"}};
    for (const auto& [special, sequence] : SEQUENCES) {
        if (key == special)
            return sequence;
    }
    return key < UP ? std::string(1, static_cast<char>(key)) : "";
}

std::string unused_name(const std::string& suffix) {
    std::string name = "trace" + suffix;
    std::error_code ignored;
    for (int number = 2; std::filesystem::exists(name, ignored); number++)
        name = fmt::format("trace-{}{}", number, suffix);
    return name;
}

} // namespace

void View::press(int key) {
    if (key == OTHER)
        return;
    if (!writing_)
        message_.clear();
    if (key == control('X') || key == control(']'))
        wants_to_quit_ = true;
    else if (question_)
        press_in_question(key);
    else if (key == '\t')
        is_in_shell_ = !is_in_shell_ && has_shell();
    else if (is_in_shell_ && key != F1)
        press_in_shell(key);
    else
        press_in_trace(key);
}

void View::press_in_question(int key) {
    if (!question_)
        return;
    std::string& text = question_->text;
    const bool is_suggestion = std::exchange(question_->is_suggestion, false);
    if (key == '\r' || key == '\n') {
        const Question question = std::move(*question_);
        question_.reset();
        question.answered(question.text);
    } else if (key == ESCAPE || key == control('C')) {
        question_.reset();
    } else if (key == control('U')) {
        text.clear();
    } else if (key == '\b' || key == RUB_OUT) {
        // A character of UTF-8 goes with the bytes that continue it.
        while (!text.empty() && (text.back() & 0xc0) == 0x80)
            text.pop_back();
        text.resize(text.empty() ? 0 : text.size() - 1);
    } else if (key >= ' ' && key < UP && text.size() < LONGEST_ANSWER) {
        text = (is_suggestion ? "" : text) + static_cast<char>(key);
    }
}

void View::type(std::string_view bytes) const {
    if (has_shell())
        std::ignore = write(settings_.keyboard, bytes.data(), bytes.size());
}

void View::press_in_shell(int key) {
    if (key == PAGE_UP || key == PAGE_DOWN)
        return model_.shell.scroll_back(key == PAGE_UP ? shell_height_ - 1 : 1 - shell_height_);
    if (key == ESCAPE) {
        is_in_shell_ = false;
        return;
    }
    model_.shell.scroll_to_end();
    type(bytes_of(key));
    if (key != '\r' && key != '\n')
        return;
    // Who enters a command wants to see what it does.
    pane_.follow();
    turn_to(page_ >= Page::source ? page_before_ : page_);
}

bool View::move_for(int key) {
    const std::pair<int, ptrdiff_t> MOVES[] = {{UP, -1},
                                               {DOWN, 1},
                                               {'k', -1},
                                               {'j', 1},
                                               {PAGE_UP, -page_height_},
                                               {PAGE_DOWN, page_height_},
                                               {HOME, -ALL_THE_WAY},
                                               {'g', -ALL_THE_WAY},
                                               {END, ALL_THE_WAY},
                                               {'G', ALL_THE_WAY}};
    const auto* const move = std::ranges::find(MOVES, key, &std::pair<int, ptrdiff_t>::first);
    if (move == std::end(MOVES))
        return false;
    if (!shows_rows())
        scrolled_ += move->second;
    else if (move->second == ALL_THE_WAY)
        pane_.follow();
    else
        pane_.move(move->second);
    return true;
}

void View::press_in_trace(int key) {
    is_in_shell_ = false;
    if (move_for(key))
        return;
    switch (key) {
    case 'p':
    case ' ':
        return pane_.is_paused() ? pane_.follow() : pane_.move(0);
    case '[':
    case ']':
        return model_.shell.scroll_back(key == '[' ? shell_height_ - 1 : 1 - shell_height_);
    case '/':
        return ask_to_find();
    case 'n':
    case 'N':
        return find(key == 'N');
    case 'e':
        return ask_for_filter(RowFilters::EVENT);
    case 't':
        return ask_for_filter(RowFilters::THREAD);
    case 'l':
        return ask_for_filter(RowFilters::LOCK);
    case 'c':
        return ask_for_filter(RowFilters::CALLER);
    case 'f':
        return ask_for_filter(RowFilters::ANY);
    case 'x':
        return model_.history.set_filters({});
    case '1':
    case '2':
    case '3':
    case '4':
        return turn_to(static_cast<Page>(key - '1'));
    case '\r':
    case '\n':
        if (shows_rows() && pane_.selected() != nullptr) {
            pane_.move(0);
            source_row_ = *pane_.selected();
            return turn_to(Page::source);
        }
        [[fallthrough]];
    case ESCAPE:
        return turn_to(page_ >= Page::source ? page_before_ : page_);
    case '?':
    case F1:
        return turn_to(page_ == Page::keys ? page_before_ : Page::keys);
    case 's':
        return ask_for_file("the capture", ".ktr", &Model::save_capture);
    case 'w':
        return ask_for_file("the timeline", ".html", &Model::write_timeline);
    case control('C'):
    case control('\\'):
        wants_to_quit_ = key == control('C') && !has_shell();
        return type(bytes_of(key));
    case 'q':
        wants_to_quit_ = page_ < Page::source;
        return turn_to(page_before_);
    default:
        message_ = has_shell()
                       ? "The keys go to the trace now: Tab leads to the shell, ? lists them."
                       : "? lists the keys.";
    }
}

void View::turn_to(Page page) {
    if (page < Page::source)
        page_before_ = page;
    if (std::exchange(page_, page) != page)
        scrolled_ = 0;
}

void View::ask_to_find() {
    question_ = {"Find", sought_, [this](const std::string& text) {
                     sought_ = text;
                     find(!pane_.is_paused());
                 }};
}

void View::find(bool backwards) {
    if (sought_.empty())
        return;
    if (!shows_rows())
        turn_to(Page::rows);
    if (!pane_.find(sought_, backwards))
        message_ = "No row has " + sought_;
}

void View::ask_for_filter(RowFilters::Kind kind) {
    std::string suggestion = model_.history.filters().globs[kind];
    const Row* row = pane_.selected();
    if (suggestion.empty() && kind != RowFilters::ANY && row != nullptr && row->facts != nullptr) {
        const std::vector<std::string_view> names = names_in(row->event, kind);
        suggestion = names.empty() ? "" : names.front();
    }
    const std::string what =
        kind == RowFilters::ANY ? "event, thread, lock or caller" : RowFilters::NAMES[kind];
    question_ = {"Only this " + what, suggestion, [this, kind](const std::string& globs) {
                     RowFilters filters = model_.history.filters();
                     filters.globs[kind] = globs;
                     model_.history.set_filters(std::move(filters));
                     if (!shows_rows())
                         turn_to(Page::rows);
                 }};
}

void View::ask_for_file(const std::string& what, const std::string& suffix,
                        void (Model::*write)(const std::string&) const) {
    if (writing_)
        return;
    question_ = {"Write " + what + " to", unused_name(suffix), [=, this](const std::string& path) {
                     message_ = "Writing " + path + "...";
                     writing_.emplace([&] {
                         settings_.keep_kernel();
                         (model_.*write)(path);
                         return fmt::format("Wrote {} to {}{}", what, path,
                                            model_.is_recorded_whole() ? ""
                                                                       : ": its first GiB only");
                     });
                 }};
}

std::string View::finish_writing() {
    const std::optional<Errand::Answer> answer = writing_ ? writing_->answer(true) : std::nullopt;
    return answer ? answer->text : "";
}

bool View::update() {
    bool has_changed = model_.update_findings();
    if (const auto answer = writing_ ? writing_->answer() : std::nullopt) {
        writing_.reset();
        message_ = (answer->has_failed ? "Not written: " : "") + answer->text;
        has_changed = true;
    }
    if (!is_greeted_ && model_.shell.is_at_prompt() &&
        (settings_.opening_row.empty() || pane_.find(settings_.opening_row, true))) {
        model_.shell.tell(settings_.greeting);
        is_greeted_ = has_changed = true;
    }
    return has_changed;
}

} // namespace ktrdump::watch
