// Where a capture's bytes come from: a file, standard input, a pipe or a serial device.
#pragma once

#include <termios.h>

#include <chrono>
#include <optional>
#include <string>

namespace trace {

// For a folder, such as a mounted stick, its newest TRACEnnn.KTR. Any other path stays as it is.
std::string capture_in(const std::string& path);

class Input {
public:
    static constexpr uint32_t USUAL_BAUD = 115200;

    // "" and "-" are standard input. A terminal device that is named is set to raw 8N1 at `baud`,
    // and put back afterwards. Throws an Error.
    explicit Input(const std::string& path, uint32_t baud = USUAL_BAUD);
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;
    ~Input();

    const std::string& name() const { return name_; }
    bool is_serial() const { return old_settings_.has_value(); }
    // Of a regular file.
    std::optional<uint64_t> size() const;
    // Whether a named file has been emptied, or another put in its place, since it was read.
    bool was_replaced() const;

    // Whether read() would return at once. A signal ends the wait.
    bool wait(std::chrono::milliseconds most) const;
    // Valid until the next call. Empty at the end, or when a device has gone.
    std::string_view read();

private:
    void make_raw(uint32_t baud);

    std::string name_;
    bool standard_;
    int descriptor_;
    std::optional<termios> old_settings_;
    std::string buffer_;
};

} // namespace trace
