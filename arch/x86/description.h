// The machine in words, for `selftest` to save. People attach that file to public bug reports, so
// it has nothing that tells one PC from another of its model. SMBIOS, ACPI's bytecode and the
// tables that hold Windows' licence are left out.
#pragma once

#include "arch/x86/acpi.h"
#include "arch/x86/multiboot.h"
#include "kernel/base/kprintf.h"

namespace arch {

void describe_cpu(Printer print);
void describe_firmware(Printer print, const LoaderInfo& loader, const acpi::Tables& tables);

} // namespace arch
