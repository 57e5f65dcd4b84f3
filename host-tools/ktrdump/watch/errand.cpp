#include "host-tools/ktrdump/watch/errand.h"

#include "host-tools/trace/error.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace ktrdump::watch {
namespace {

// The terminal is the parent's, to write on and to put back.
void leave_terminal_alone() {
    for (int number = 1; number < SIGSYS; number++)
        std::signal(number, number == SIGXFSZ || number == SIGHUP ? SIG_IGN : SIG_DFL);
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
}

} // namespace

Errand::Errand(const std::function<std::string()>& work) : process_(fork()) {
    if (process_ < 0)
        darter::throw_errno("fork");
    if (process_ != 0)
        return;
    leave_terminal_alone();
    std::string text;
    bool has_failed = false;
    try {
        text = work();
    } catch (const std::exception& error) {
        text = trace::message_of(error);
        has_failed = true;
    }
    const bool is_told = write(text_.get(), text.data(), text.size()) == std::ssize(text);
    _exit(is_told && !has_failed ? 0 : 1);
}

Errand::~Errand() {
    if (process_ == 0)
        return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

std::optional<Errand::Answer> Errand::answer(bool waits) {
    int status = 0;
    if (waitpid(process_, &status, waits ? 0 : WNOHANG) != process_)
        return std::nullopt;
    process_ = 0;
    if (WIFSIGNALED(status))
        return Answer{true, "it was ended by signal " + std::to_string(WTERMSIG(status))};
    return Answer{status != 0, darter::read_file(text_.path())};
}

} // namespace ktrdump::watch
