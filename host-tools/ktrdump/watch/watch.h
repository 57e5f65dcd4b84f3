// The full-screen view of a trace, for `ktrdump --watch` and `darter run` (docs/watching.md).
#pragma once

#include <atomic>

#include "host-tools/ktrdump/options.h"
#include "host-tools/ktrdump/watch/recording.h"
#include "host-tools/trace/kernel_store.h"

namespace ktrdump::watch {

struct Settings {
    enum class Afterwards : uint8_t { stay, leave };

    trace::KernelFinder find_kernel;
    Filters filters{};

    // The capture is in this regular file, which may still grow if `follows`...
    std::string file{};
    bool follows = false;
    // ...or this fills it, on another thread, until there is no more or `stop` is set.
    std::function<Afterwards(Recording& recording, const std::atomic<bool>& stop)> feed{};

    int keyboard = -1; // a descriptor that leads to the kernel's shell
    // At the first prompt, the shell's pane says this, and the latest row with that text is
    // selected.
    std::string greeting{};
    std::string opening_row{};
    // Called before a file is written, which may need the kernel long afterwards.
    std::function<void()> keep_kernel = [] {};
};

struct Outcome {
    bool is_damaged = false;
    // What should outlast the view, in lines that are safe to print: a crash report, and losses.
    std::string last_words;
};

// Whether a person is there, at a terminal that can show it.
bool is_possible();

// Returns when the user quits, or `feed` says to leave. Passes on what `feed` throws.
Outcome show(const Settings& settings);

} // namespace ktrdump::watch
