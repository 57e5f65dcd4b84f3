// `ktrdump --format html`: one web page that holds a trace, its analysis and the program that draws
// them (docs/timeline.md). It belongs behind a TimeMerger, and keeps the trace in memory until
// on_finish(). Whoever owns the Output closes it after that.
#pragma once

#include "host-tools/export/exports.h"

namespace timeline {

// A browser cannot be relied on to open more. Past this, on_event() throws a trace::Error.
constexpr size_t MAX_PAGE_EVENTS = 4'000'000;

std::unique_ptr<trace::Consumer> make_page(trace::Output& output, exports::Wanted wanted = {});

} // namespace timeline
