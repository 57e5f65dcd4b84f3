// The selectors of the global descriptor table, which has the same layout on every CPU.
#pragma once

#include "kernel/lib/types.h"

namespace arch {

constexpr uint16_t USER_PRIVILEGE = 3;

constexpr uint16_t KERNEL_CODE = 0x08;
constexpr uint16_t KERNEL_DATA = 0x10;
constexpr uint16_t USER_DATA = 0x18 | USER_PRIVILEGE;
constexpr uint16_t USER_CODE = 0x20 | USER_PRIVILEGE;
constexpr uint16_t TASK_STATE = 0x28; // on x86_64 it takes two slots

// i386 only.
constexpr uint16_t PER_CPU_DATA = 0x30;
constexpr uint16_t DOUBLE_FAULT_TASK = 0x38;
constexpr uint16_t NMI_TASK = 0x40;
constexpr uint16_t THREAD_DATA = 0x48 | USER_PRIVILEGE;

constexpr size_t GDT_SLOTS = 10;

} // namespace arch
