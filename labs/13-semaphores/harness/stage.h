// A script's threads take turns, so that just one outcome is right. The script sends *guests* on
// errands. All share one CPU, where the script has the highest priority until it calls settle(),
// and the lowest until that returns. By then every guest has done its errand, or is asleep in it.
#pragma once

#include "kernel/lib/types.h"

constexpr uint32_t GUESTS = 10;

// A hurried guest goes on until it is done or asleep, ahead of any thread that it wakes.
enum class Pace : uint8_t { usual, hurried };

void open_stage();
// `what` is a string literal, such as "asks to read". The guest must not be busy.
void send(uint32_t number, const char* what, void (*errand)(), Pace pace = Pace::usual);
// False, after a complaint, if a guest sleeps with a time-out.
[[nodiscard]] bool settle();
bool is_busy(uint32_t guest);

// Ends the sleep of a busy guest, though nothing has changed. `first` is where to look for one.
void raise_false_alarm(uint32_t first);

// Logs and prints what is wrong with the guest, and returns false.
bool complain(uint32_t guest, const char* what);
// Returns `went_right`. A guest that is still busy is left asleep.
bool close_stage(bool went_right);
