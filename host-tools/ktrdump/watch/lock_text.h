// The lock table as lines of a given width, the longest total wait first.
#pragma once

#include "host-tools/analysis/report.h"
#include "host-tools/ktrdump/watch/text.h"

namespace ktrdump::watch {

Lines lock_lines(const std::vector<analysis::LockRow>& locks, size_t width);

} // namespace ktrdump::watch
