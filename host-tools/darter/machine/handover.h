// The serial port carries the firmware's and GRUB's text before the kernel's. That text is of
// interest only if the kernel never starts, so it is kept apart.
#pragma once

#include "host-tools/darter/machine/image.h"
#include "host-tools/trace/console_lines.h"

namespace darter {

class Handover {
public:
    explicit Handover(bool is_done) : is_done_{is_done} {}

    bool is_done() const { return is_done_; }

    // Takes the port's next bytes, and returns those that are the kernel's.
    std::string filter(const std::string& bytes) {
        constexpr std::string_view GRUB_LINE_END = "\n\r";
        if (is_done_)
            return bytes;
        before_ += bytes;
        const size_t end = before_.find(GRUB_LINE_END, before_.find(GRUB_HANDOVER));
        is_done_ = end != std::string::npos;
        return is_done_ ? before_.substr(end + GRUB_LINE_END.size()) : "";
    }

    // Each line indented, after a newline.
    std::string firmware_text() const {
        std::string text;
        for (const std::string& line : trace::ConsoleLines{}.feed(before_ + "\n"))
            text += line.empty() ? "" : "\n  " + line;
        return text;
    }

private:
    bool is_done_;
    std::string before_;
};

} // namespace darter
