// Work that a copy of this process does, so that keys are answered meanwhile. The copy sees all of
// the view's state as it was, may spoil it, and takes its memory with it when it ends.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "host-tools/darter/system/descriptor.h"

namespace ktrdump::watch {

class Errand {
public:
    struct Answer {
        bool has_failed;
        std::string text; // what the work returned, or what it threw
    };

    explicit Errand(const std::function<std::string()>& work);
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    // Ends the work, if it is not done.
    ~Errand();

    // Nothing while it is at work, unless this is to wait.
    std::optional<Answer> answer(bool waits = false);

private:
    darter::Descriptor text_ = darter::make_memory_file();
    pid_t process_;
};

} // namespace ktrdump::watch
