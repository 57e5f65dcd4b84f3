// The bytes of the capture that is being watched, in a file. One thread adds them as they come, and
// the view reads at its own pace. So a slow terminal never holds up the kernel, and the capture can
// be saved at any moment without being kept in memory.
#pragma once

#include <atomic>
#include <functional>

#include "host-tools/darter/system/descriptor.h"

namespace ktrdump::watch {

class Recording {
public:
    // Of what arrives, only so much stays on the disk once it has been read.
    static constexpr uint64_t MOST_KEPT_BYTES = uint64_t{1} << 30;

    // A capture that is in a regular file already, or else an empty one with no name.
    explicit Recording(const std::string& path);

    void append(std::string_view bytes);
    // Some of the bytes that it has not given yet. Empty if there are none for now.
    std::string next();

    // The first bytes that next() has given: all of them, if is_whole().
    void for_each_piece(const std::function<void(std::string_view)>& take) const;
    bool is_whole() const { return !is_own_ || position_ <= MOST_KEPT_BYTES; }

private:
    bool is_own_;
    darter::Descriptor file_;
    uint64_t position_ = 0;
};

} // namespace ktrdump::watch
