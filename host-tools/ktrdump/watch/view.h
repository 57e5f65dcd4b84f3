// The state of the full-screen view. view_keys.cpp changes it, and view_picture.cpp shows it.
#pragma once

#include "host-tools/ktrdump/watch/model.h"
#include "host-tools/ktrdump/watch/trace_pane.h"
#include "host-tools/ktrdump/watch/watch.h"

namespace ktrdump::watch {

class View {
public:
    View(Model& model, const Settings& settings)
        : model_(model), settings_(settings), is_in_shell_(has_shell()) {}

    void press(int key);
    // Does what is due with no key. Returns whether the picture has changed.
    bool update();
    // The kernel will take no more keys.
    void lose_shell() { is_in_shell_ = is_alive_ = false; }
    bool wants_to_quit() const { return wants_to_quit_; }
    // Waits until a file that is being written is whole, and says what became of it.
    std::string finish_writing();

    Picture picture(size_t width, size_t height);

private:
    enum class Page : uint8_t { rows, threads, locks, findings, source, keys };

    // A line that the user types at the foot. The first key replaces what it suggests.
    struct Question {
        std::string label;
        std::string text;
        std::function<void(const std::string&)> answered;
        bool is_suggestion = true;
    };

    bool has_shell() const { return is_alive_ && settings_.keyboard >= 0; }
    bool shows_rows() const { return page_ == Page::rows || page_ == Page::threads; }

    void press_in_question(int key);
    void press_in_shell(int key);
    void press_in_trace(int key);
    bool move_for(int key);
    void type(std::string_view bytes) const;
    void turn_to(Page page);
    void ask_to_find();
    void find(bool backwards);
    void ask_for_filter(RowFilters::Kind kind);
    void ask_for_file(const std::string& what, const std::string& suffix,
                      void (Model::*write)(const std::string&) const);

    Line title(size_t width) const;
    Lines page(size_t width, size_t height);
    Lines text_of_page(size_t width) const;
    Line foot(size_t width) const;

    Model& model_;
    const Settings& settings_;
    TracePane pane_{model_.history};
    bool is_alive_ = true;
    bool is_in_shell_;
    bool is_greeted_ = false;
    bool wants_to_quit_ = false;

    Page page_ = Page::rows;
    Page page_before_ = Page::rows; // where the source and the keys lead back to
    Row source_row_;
    ptrdiff_t scrolled_ = 0; // on a page of text
    ptrdiff_t page_height_ = 1;
    ptrdiff_t shell_height_ = 1;

    std::optional<Question> question_;
    std::string sought_;
    std::string message_; // in place of the keys, until the next key
    std::optional<Errand> writing_;
};

} // namespace ktrdump::watch
