#include "kernel/console/console.h"

#include "kernel/drivers/screen.h"
#include "kernel/drivers/serial.h"
#include "kernel/lib/format.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sync/spinlock.h"
#include "ktr/mute.h"
#include "ktr/wire/text_escaper.h"

namespace {

constexpr size_t PIECE_BYTES = 256;

Spinlock console_lock{"console"};
bool panicking;
bool only_screen;
bool serial_attached;
char log_text[CONSOLE_LOG_BYTES];
size_t log_total; // the newest character is just before log_text[log_total % its size]
ktr::TextEscaper escaper;

// In a panic the lock's holder may have been stopped, and nobody else is running.
class [[nodiscard]] ConsoleGuard : Pinned {
public:
    ConsoleGuard() {
        if (!panicking)
            spin_lock(console_lock);
    }
    ~ConsoleGuard() {
        if (!panicking)
            spin_unlock(console_lock);
    }

private:
    MuteGuard mute_;
};

// Waiting for the port would let the caller's tokens go, which nobody expects of a kprintf().
bool may_wait_for_port() {
    return !panicking && may_block() && current_thread().tokens.count == 0;
}

void write_piece(Span<const char> piece, bool logged) {
    if (only_screen)
        return screen_write(piece);
    char escaped[ktr::TextEscaper::GROWTH * PIECE_BYTES];
    char* end = escaped;
    {
        const ConsoleGuard guard;
        for (const char character : piece) {
            if (logged)
                log_text[log_total++ % CONSOLE_LOG_BYTES] = character;
            end = escaper.put(end, character);
        }
        screen_write(piece);
    }
    if (serial_attached)
        serial_write_text({escaped, static_cast<size_t>(end - escaped)}, may_wait_for_port());
}

void write_pieces(Span<const char> text, bool logged) {
    while (!text.empty() && !CHECK_HOOK(searching)) {
        const Span<const char> piece = text.first(min(text.size(), PIECE_BYTES));
        write_piece(piece, logged);
        text = text.subspan(piece.size());
    }
}

} // namespace

void kprintf(const char* format, ...) {
    char text[PIECE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    const size_t length = format_list(text, format, arguments);
    va_end(arguments);
    console_write({text, length});
}

void console_write(Span<const char> text) {
    write_pieces(text, true);
}

void console_show(Span<const char> text) {
    write_pieces(text, false);
}

size_t console_read_log(Span<char> buffer) {
    const ConsoleGuard guard;
    const size_t length = min(buffer.size(), min(log_total, CONSOLE_LOG_BYTES));
    for (size_t i = 0; i < length; i++)
        buffer[i] = log_text[(log_total - length + i) % CONSOLE_LOG_BYTES];
    return length;
}

void console_attach_serial() {
    serial_init();
    serial_attached = true;
    for (size_t i = 0; i < min(log_total, CONSOLE_LOG_BYTES); i++) {
        char escaped[ktr::TextEscaper::GROWTH];
        const char* end = escaper.put(escaped, log_text[i]);
        serial_write_text({escaped, static_cast<size_t>(end - escaped)}, false);
    }
}

void console_enter_panic() {
    panicking = true;
    only_screen = false; // in case the last attempt crashed meanwhile
    if (!serial_attached)
        console_attach_serial();
    serial_enter_panic();
}

void console_use_only_screen(bool only) {
    only_screen = only;
}
