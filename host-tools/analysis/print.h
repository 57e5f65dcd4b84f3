// A report for people, and as JSON with one object a line. docs/analysis.md describes both. The
// kernel's strings are escaped for a terminal, or for JSON.
#pragma once

#include <functional>

#include <nlohmann/json_fwd.hpp>

#include "host-tools/analysis/report.h"

namespace analysis {

// Where sentences are wrapped.
constexpr size_t PROSE_COLUMNS = 96;
constexpr size_t UNWRAPPED = SIZE_MAX;

std::string locks_as_text(const Report& report);
std::string check_as_text(const Report& report, size_t columns = PROSE_COLUMNS);

// Gives the line of source for "FILE:LINE", or nothing.
using SourceText = std::function<std::string(const std::string& source)>;
// The two halves of check_as_text(). Only the first finding that has a story tells it.
std::string findings_as_text(const Report& report, const SourceText& source_text = {},
                             size_t columns = PROSE_COLUMNS);
std::string check_summary(const Report& report, size_t columns = PROSE_COLUMNS);
std::string story_as_text(const Story& story, const SourceText& source_text);

// The names are those of the two captures.
std::string diff_as_text(const Report& ours, const std::string& our_name, const Report& theirs,
                         const std::string& their_name);

std::string locks_as_json(const Report& report);
std::string check_as_json(const Report& report);
std::string diff_as_json(const Report& ours, const Report& theirs);
// One line of check_as_json(). Make text of it with trace::json_text().
nlohmann::ordered_json finding_as_json(const Finding& finding);

// A row for each path, and no notes.
std::string locks_as_csv(const Report& report);

// Three figures and a unit: "870ns", "12.3us", "1.50s".
std::string duration_text(uint64_t nanoseconds);

} // namespace analysis
