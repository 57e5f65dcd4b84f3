#include "kernel/proc/terminal.h"

#include "kernel/console/console.h"
#include "kernel/console/line_editor.h"
#include "kernel/drivers/input.h"
#include "kernel/lib/format.h"
#include "kernel/proc/process.h"
#include "kernel/sched/sleep.h"

namespace {

class Terminal final : public File {
public:
    Result<size_t> read(Span<uint8_t> buffer) override;
    Result<size_t> write(Span<const uint8_t> bytes) override;
};

Terminal the_terminal;

Token terminal_token{"terminal"}; // guards the rest
LineEditor editor;
char entered_line[LineEditor::LINE_BYTES + 1];
Span<const char> unread; // of that line
uint32_t interrupts;
uint32_t interrupts_before_last_read;

Error wait_for_input() {
    sleep_prepare(input_channel());
    if (!input_waiting())
        return process_sleep_commit(input_channel(), "terminal");
    sleep_cancel();
    return Error::none;
}

// Gives the editor one character, and returns false at the end of the input.
bool edit(int typed) {
    const LineEditor::Result result = editor.feed(static_cast<char>(typed));
    if (result == LineEditor::Result::entered) {
        unread = {entered_line, format_text(entered_line, "%s\n", editor.line())};
        editor.begin("");
    }
    return result != LineEditor::Result::end_of_input;
}

Result<size_t> Terminal::read(Span<uint8_t> buffer) {
    TokenGuard guard{terminal_token};
    const uint32_t interrupts_before = interrupts_before_last_read = interrupts;
    while (unread.empty()) {
        if (interrupts != interrupts_before && current_process().ignores_interrupt)
            return Error::interrupted;
        const int typed = input_waiting() ? input_get(microseconds(0)) : -1;
        if (typed < 0)
            TRY(wait_for_input());
        else if (!edit(typed))
            return 0;
    }
    const size_t count = min(buffer.size(), unread.size());
    memcpy(buffer.data(), unread.data(), count);
    unread = unread.subspan(count);
    return count;
}

Result<size_t> Terminal::write(Span<const uint8_t> bytes) {
    console_write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return bytes.size();
}

} // namespace

File& terminal() {
    return the_terminal;
}

void terminal_discard_input() {
    TokenGuard guard{terminal_token};
    editor.begin("");
    unread = {};
}

uint32_t terminal_interrupt() {
    kprintf("^C\n");
    TokenGuard guard{terminal_token};
    terminal_discard_input();
    interrupts++;
    wakeup(input_channel());
    return interrupts - interrupts_before_last_read;
}
