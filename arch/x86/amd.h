// Two settings of AMD's CPUs that the firmware may leave as Darter cannot use them.
#pragma once

namespace arch {

// Each CPU calls it as it starts. It does nothing on another maker's.
void amd_init_cpu();

} // namespace arch
