// What a power cut does to memory.
#pragma once

// Gives the static variables of the student's file, its Rooms too, the values that they had at the
// first call.
void forget_everything();
