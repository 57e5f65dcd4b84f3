#include "host-tools/darter/system/raw_terminal.h"

#include <csignal>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <tuple>
#include <unistd.h>

namespace darter {
namespace {

constexpr int FATAL_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS};

termios original_settings;
std::string last_output;
int lifeline_to_guardian = -1;

void restore_terminal() {
    tcsetattr(STDIN_FILENO, TCSANOW, &original_settings);
}

void write_last_output() {
    std::ignore = write(STDOUT_FILENO, last_output.data(), last_output.size());
}

void dismiss_guardian() {
    std::ignore = write(lifeline_to_guardian, "!", 1);
}

void restore_and_die(int number) {
    write_last_output();
    restore_terminal();
    dismiss_guardian();
    std::signal(number, SIG_DFL);
    std::raise(number);
}

// Output is left as it is, so a newline still returns the carriage.
termios raw_settings() {
    termios raw = original_settings;
    raw.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | ISIG | IEXTEN);
    raw.c_iflag &= ~static_cast<tcflag_t>(IXON | ICRNL | INLCR);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    return raw;
}

// No handler sees SIGKILL, but the pipe that only the parent holds closes even then.
[[noreturn]] void guard_terminal(int lifeline) {
    setsid();
    char dismissal = 0;
    while (read(lifeline, &dismissal, 1) < 0) {
    }
    // A byte says that the parent has seen to it.
    if (dismissal != 0)
        _exit(0);
    write_last_output();
    // The user's shell may have set its own modes already.
    termios now{};
    if (tcgetattr(STDIN_FILENO, &now) == 0 && now.c_lflag == raw_settings().c_lflag)
        restore_terminal();
    _exit(0);
}

} // namespace

RawTerminal::RawTerminal(std::string farewell) {
    last_output = std::move(farewell);
    if (tcgetattr(STDIN_FILENO, &original_settings) != 0)
        throw_errno("cannot read the terminal's settings");
    Pipe pipe = make_pipe();
    guardian_ = fork();
    if (guardian_ < 0)
        throw_errno("fork");
    if (guardian_ == 0) {
        pipe.writer.close();
        guard_terminal(pipe.reader.get());
    }
    lifeline_ = std::move(pipe.writer);
    lifeline_to_guardian = lifeline_.get();

    for (const int number : FATAL_SIGNALS)
        std::signal(number, restore_and_die);
    const termios raw = raw_settings();
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

RawTerminal::~RawTerminal() {
    restore_terminal();
    for (const int number : FATAL_SIGNALS)
        std::signal(number, SIG_DFL);
    dismiss_guardian();
    waitpid(guardian_, nullptr, 0);
}

bool is_interactive() {
    return isatty(STDOUT_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

TerminalSize terminal_size() {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return {};
    return {size.ws_col, size.ws_row};
}

} // namespace darter
