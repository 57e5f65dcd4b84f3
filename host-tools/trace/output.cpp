#include "host-tools/trace/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <utility>

#include "host-tools/trace/error.h"
#include "host-tools/trace/file_uses.h"

namespace trace {
namespace {

constexpr mode_t READ_AND_WRITE = 0666;

// Not a device or a pipe, nor a name for a file that someone has open, such as /dev/stdout.
bool can_be_replaced(const std::string& path) {
    std::error_code ignored;
    return !std::filesystem::is_other(path, ignored) && !path.starts_with("/dev/std") &&
           !path.starts_with("/dev/fd/") && !path.starts_with("/proc/");
}

} // namespace

Output::Output(std::string path, Delivery delivery) : path_(std::move(path)), delivery_(delivery) {
    if (is_standard())
        descriptor_ = STDOUT_FILENO;
}

Output::~Output() {
    if (descriptor_ >= 0 && !is_standard())
        ::close(descriptor_);
    if (!draft_.empty())
        unlink(draft_.c_str());
}

void Output::fail() {
    buffer_.clear();
    if (errno == EPIPE)
        throw BrokenPipe();
    throw system_error("cannot write " + (is_standard() ? "the output" : path_));
}

// Beside the file, so that it can take that one's place in a single step.
void Output::open_draft() {
    const std::filesystem::path target = final_target(path_);
    struct stat old {};
    const bool replaces = stat(target.c_str(), &old) == 0;
    if (replaces && access(target.c_str(), W_OK) != 0)
        fail();
    static std::atomic<unsigned> drafts;
    const std::string draft =
        target.parent_path() / fmt::format(".ktrdump-{}-{}", getpid(), drafts++);
    unlink(draft.c_str()); // one that a killed process has left
    descriptor_ = ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, READ_AND_WRITE);
    if (descriptor_ < 0)
        fail();
    draft_ = draft;
    if (replaces)
        fchmod(descriptor_, old.st_mode);
}

void Output::open() {
    if (descriptor_ >= 0 || closed_)
        return;
    if (delivery_ == Delivery::whole && can_be_replaced(path_))
        return open_draft();
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, READ_AND_WRITE);
    if (descriptor_ < 0)
        fail();
}

void Output::flush() {
    if (in_memory_ || buffer_.empty())
        return;
    open();
    for (std::string_view rest = buffer_; !rest.empty() && !has_lost_reader_;) {
        const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
        pollfd writable{descriptor_, POLLOUT, 0};
        if (written >= 0)
            rest.remove_prefix(static_cast<size_t>(written));
        else if (errno == EAGAIN) // another process may have made a shared terminal non-blocking
            poll(&writable, 1, -1);
        else if (errno == EPIPE && on_loss_)
            has_lost_reader_ = true;
        else if (errno != EINTR)
            fail();
    }
    buffer_.clear();
    if (has_lost_reader_ && on_loss_)
        std::exchange(on_loss_, nullptr)();
}

void Output::close() {
    flush();
    if (is_standard() || closed_)
        return;
    open();
    closed_ = true;
    if (::close(std::exchange(descriptor_, -1)) != 0 ||
        (!draft_.empty() && rename(draft_.c_str(), final_target(path_).c_str()) != 0))
        fail();
    draft_.clear();
}

bool Output::is_terminal() const {
    return descriptor_ >= 0 && isatty(descriptor_) != 0;
}

} // namespace trace
