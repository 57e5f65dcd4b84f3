// Puts the terminal on standard input in raw mode, so that every key goes to the guest, and puts
// it back however the program ends. There can be only one at a time.
#pragma once

#include "host-tools/darter/system/descriptor.h"

#include <sys/types.h>

namespace darter {

class RawTerminal {
public:
    // `farewell` is written to the terminal if a signal ends the program.
    explicit RawTerminal(std::string farewell = "");
    RawTerminal(const RawTerminal&) = delete;
    RawTerminal& operator=(const RawTerminal&) = delete;
    ~RawTerminal();

private:
    Descriptor lifeline_;
    pid_t guardian_;
};

// Whether a person is there: input and output are a terminal, and this job is in its foreground.
bool is_interactive();

struct TerminalSize {
    size_t columns = 80;
    size_t rows = 24;
};

TerminalSize terminal_size();

} // namespace darter
