// An IOMMU stands between devices and memory. Firmware with "pre-boot DMA protection" leaves it on,
// set to refuse all but the firmware's own buffers, and expects the system to take it over. Darter
// gives devices physical addresses, so it turns the IOMMU off until the next boot.
#pragma once

#include "arch/x86/acpi.h"

namespace arch {

// Says so on the console if one was on, or stays on.
void iommu_turn_off(const acpi::Tables& tables);

} // namespace arch
