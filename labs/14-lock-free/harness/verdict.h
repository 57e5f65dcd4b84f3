// How each workload of this lab says what it has seen. The grader reads the events.
#pragma once

#include "kernel/lib/types.h"

void begin_test();
// Only the first complaint is kept. `what` is a string literal.
void complain(const char* what, uint32_t number);
bool has_complaint();
// Returns whether there was none.
bool end_test();
