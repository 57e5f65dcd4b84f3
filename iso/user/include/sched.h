// Giving up the CPU.
#pragma once

#include <sys/types.h>

int sched_yield(void);
