// A machine that can lose power: a disk in memory, a journal on it, and a record of what the
// journal has promised. A *life* of the machine lasts from one start to the next cut.
#pragma once

#include "journal.h"

constexpr uint32_t HOMES = 5;

// Each of its changes is stamped with its number, which is from 1 to 255.
struct Commit {
    uint32_t number;
    const char* homes; // a digit for each change, counting from the first home
};

// When the power fails, and what is lost: see memory_disk_cut_power().
struct Cut {
    static constexpr uint32_t AT_THE_END = UINT32_MAX;

    uint32_t at_request = AT_THE_END;
    uint32_t lost = 0;
};

struct Ending {
    bool was_early; // the cut came at a request, and not after them all
    uint32_t unflushed;
};

// Gives the machine a disk of zeros. The explorer may cut the power so many times.
void machine_reset(uint32_t explored_cuts = 0);

// Begins a life: makes a journal, has it recover, and judges the homes. This and the next two are
// false if the life is over.
bool machine_start(Cut cut = {});
bool machine_commit(const Commit& commit);
// Judges the homes, as at a start.
bool machine_look();
// Two threads make a commit each, at once. Both have the same homes.
void machine_commit_rivals(const Commit (&commits)[2]);

// Ends the life. It cuts the power, if that has not failed yet.
Ending machine_stop();

// Whether the journal has broken a promise since the reset.
bool machine_is_wrong();
// Logs and prints the verdict on so many histories, and returns whether all is well.
bool machine_verdict(uint32_t histories);
