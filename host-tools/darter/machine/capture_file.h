// The file of `darter run --save`. A run can end at any byte, and half a frame at the end of a file
// reads as damage. So a frame is written only once it is whole, or something else has followed it.
#pragma once

#include "host-tools/darter/system/descriptor.h"
#include "ktr/wire/frame.h"

#include <fcntl.h>

namespace darter {

class CaptureFile {
public:
    explicit CaptureFile(std::string path)
        : path_{std::move(path)}, file_{open_file(path_, O_WRONLY | O_CREAT | O_TRUNC)} {}

    void append(std::string_view bytes) {
        held_ += bytes;
        const size_t count = start_of_open_frame();
        write_all(file_.get(), std::string_view{held_}.substr(0, count), path_);
        held_.erase(0, count);
    }

private:
    // Or the end, if there is none.
    size_t start_of_open_frame() const {
        const size_t mark = held_.rfind(ktr::MARK);
        if (mark == std::string::npos || held_.size() - mark > ktr::MAX_FRAME_BYTES)
            return held_.size();
        const bool opens = mark + 1 == held_.size() || held_[mark + 1] == ktr::FRAME_OPEN;
        const bool is_open = opens && held_.find(ktr::FRAME_CLOSE, mark) == std::string::npos;
        return is_open ? mark : held_.size();
    }

    const std::string path_;
    const Descriptor file_;
    std::string held_;
};

} // namespace darter
