// The PC's battery-backed clock. It has a crystal of its own, so `selftest` uses it as a witness.
#pragma once

#include "arch/arch.h"

constexpr int RTC_NO_ANSWER = -1;

// From 0 to 59. No answer while the clock is changing its registers, or if there is none.
int rtc_second();

// Calls `tick` from an interrupt, twice a second, until it is called with null.
void rtc_set_ticker(void (*tick)());
