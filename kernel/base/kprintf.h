// Printing on the console. It works from the first instruction, in interrupt handlers and in a
// panic, and is never traced. kernel/console/console.cpp defines it.
#pragma once

// One call's text stays in one piece, up to 255 characters.
[[gnu::format(printf, 1, 2)]] void kprintf(const char* format, ...);

// kprintf(), or something like it that puts the text elsewhere.
using Printer [[gnu::format(printf, 1, 2)]] = void (*)(const char* format, ...);
