#include "host-tools/trace/input.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "host-tools/trace/error.h"

namespace trace {
namespace {

constexpr size_t BUFFER_BYTES = size_t{64} << 10;

speed_t speed_of(uint32_t baud) {
    constexpr std::pair<uint32_t, speed_t> SPEEDS[] = {
        {1200, B1200},       {2400, B2400},       {4800, B4800},       {9600, B9600},
        {19200, B19200},     {38400, B38400},     {57600, B57600},     {115200, B115200},
        {230400, B230400},   {460800, B460800},   {921600, B921600},   {1000000, B1000000},
        {1500000, B1500000}, {2000000, B2000000}, {3000000, B3000000}, {4000000, B4000000}};
    std::string choices;
    for (const auto& [rate, speed] : SPEEDS) {
        if (rate == baud)
            return speed;
        choices += " " + std::to_string(rate);
    }
    throw Error("no such baud rate: " + std::to_string(baud) + ". The choices are" + choices);
}

int open_for_reading(const std::string& path) {
    // A serial port would wait for a carrier, which a three-wire cable never gives.
    struct stat status {};
    const bool device = stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode);
    const int descriptor =
        open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | (device ? O_NONBLOCK : 0));
    if (descriptor < 0 && device && errno == EACCES)
        throw Error("cannot open " + path + ": permission denied. Are you in the group dialout?");
    if (descriptor < 0)
        throw system_error("cannot open " + path);
    return descriptor;
}

} // namespace

// By number, and not by date: a PC's clock is often wrong.
std::string capture_in(const std::string& path) {
    std::error_code error;
    if (!std::filesystem::is_directory(path, error))
        return path;
    std::filesystem::path newest;
    for (const auto& entry : std::filesystem::directory_iterator{path, error}) {
        const std::filesystem::path name = entry.path().filename();
        if (fnmatch("TRACE[0-9][0-9][0-9].KTR", name.c_str(), FNM_CASEFOLD) == 0 &&
            strcasecmp(name.c_str(), newest.c_str()) > 0)
            newest = name;
    }
    if (error)
        throw Error("cannot read " + path + ": " + error.message());
    if (newest.empty())
        throw Error("cannot read " + path +
                    ": Is a directory, with no TRACEnnn.KTR in it. On the PC, " +
                    "`ktr save` writes one on the stick");
    return path / newest;
}

Input::Input(const std::string& path, uint32_t baud)
    : standard_(path.empty() || path == "-"), buffer_(BUFFER_BYTES, '\0') {
    speed_of(baud);
    name_ = standard_ ? "standard input" : path;
    descriptor_ = standard_ ? dup(STDIN_FILENO) : open_for_reading(path);
    if (descriptor_ < 0)
        throw system_error("cannot read " + name_);
    if (!standard_ && isatty(descriptor_) != 0)
        make_raw(baud);
}

Input::~Input() {
    if (old_settings_)
        tcsetattr(descriptor_, TCSANOW, &*old_settings_);
    close(descriptor_);
}

void Input::make_raw(uint32_t baud) {
    termios settings{};
    tcgetattr(descriptor_, &settings);
    old_settings_ = settings;
    cfmakeraw(&settings);
    settings.c_cflag = (settings.c_cflag | CLOCAL | CREAD) & ~(CSTOPB | CRTSCTS);
    settings.c_iflag &= ~IXOFF;
    cfsetspeed(&settings, speed_of(baud));
    if (tcsetattr(descriptor_, TCSANOW, &settings) != 0) {
        const Error error = system_error("cannot set up " + name_);
        close(descriptor_);
        throw Error(error);
    }
}

std::optional<uint64_t> Input::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return status.st_size;
}

bool Input::was_replaced() const {
    struct stat opened {};
    struct stat named {};
    return !standard_ && fstat(descriptor_, &opened) == 0 && stat(name_.c_str(), &named) == 0 &&
           (named.st_ino != opened.st_ino || named.st_size < lseek(descriptor_, 0, SEEK_CUR));
}

bool Input::wait(std::chrono::milliseconds most) const {
    pollfd readable{descriptor_, POLLIN, 0};
    return poll(&readable, 1, static_cast<int>(most.count())) > 0;
}

std::string_view Input::read() {
    while (true) {
        const ssize_t count = ::read(descriptor_, buffer_.data(), buffer_.size());
        if (count >= 0)
            return {buffer_.data(), static_cast<size_t>(count)};
        if (errno == EIO && is_serial())
            return {};
        if (errno != EAGAIN && errno != EINTR)
            throw system_error("cannot read " + name_);
        wait(std::chrono::seconds{1});
    }
}

} // namespace trace
