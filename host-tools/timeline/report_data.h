// An analysis's report as the page wants it: the members of BootData in page/data.d.ts from `locks`
// on, in which each moment is a row of the events' table.
#pragma once

#include "host-tools/analysis/print.h"
#include "host-tools/timeline/tables.h"

namespace timeline {

void write_report(Json& data, const analysis::Report& report, const Tables& tables,
                  const analysis::SourceText& source_text);

// The page's CrashData. It may add a lane, so call it before the tables are written.
Json crash_json(const analysis::Crash& crash, Tables& tables, trace::SourceFiles& sources);

} // namespace timeline
