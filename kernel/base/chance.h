// A *chance* is a choice that is not of a thread: whether an allocation fails, say, or whether the
// power lasts through a write. Its outcomes are numbered, and 0 is the usual one, which it always
// has in an ordinary run. Under the explorer a schedule may dictate another, and that is a *twist*.
// docs/faults.md has the whole picture. The host's explorer reads this file too.
#pragma once

#include <stdint.h>

enum class Chance : uint8_t {
    allocation,   // 1: it fails
    disk_request, // 1: it fails and does nothing; 2: a write fails though it has reached the disk
    power_cut,    // 1: the power fails before the disk has answered
    lost_write,   // 1: a write that was not flushed does not survive the cut
    spurious,     // 1: a program's wait on a condition or a futex ends with no wakeup
    waiter,       // N: a program's wakeup passes over the N that have waited longest
};

// Their letters in a schedule's text, in the same order.
constexpr char CHANCE_LETTERS[] = "adplsw";
constexpr uint32_t CHANCE_KINDS = sizeof CHANCE_LETTERS - 1;
