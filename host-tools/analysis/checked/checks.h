// The analyses of checked code. They do nothing with a trace of any other kernel.
#pragma once

#include <set>

#include "host-tools/analysis/checked/act.h"
#include "host-tools/analysis/findings.h"

namespace analysis {

constexpr uint64_t PAGE_BYTES = 4096;

struct CodeFindings {
    Findings all;
    std::set<std::pair<std::string, std::string>> keys; // the text that its keys point to
    std::vector<std::string> notes;
};

// One of them. It is told of steps only while the trace has all that it needs.
class CodeCheck {
public:
    CodeCheck(Tracker& tracker, CodeFindings& findings) : tracker_(tracker), findings_(findings) {}
    CodeCheck(const CodeCheck&) = delete;
    CodeCheck& operator=(const CodeCheck&) = delete;
    virtual ~CodeCheck() = default;

    virtual void on_step(const Step& step, const Act& act) = 0;
    // The last call. `crash` may be null.
    virtual void finish(const Crash* /*crash*/) {}

protected:
    Tracker& tracker() const { return tracker_; }
    const trace::KernelImage& kernel() const { return *tracker_.boot().kernel; }
    // With the source of the call that returns to `at`, if that is not 0.
    Moment moment(const trace::Event& event, uint64_t at = 0) const;
    // The first finding of its kind with these subjects and lines is kept.
    void add(Finding finding) const;
    void note(std::string text) const { findings_.notes.push_back(std::move(text)); }

private:
    Tracker& tracker_;
    CodeFindings& findings_;
};

std::unique_ptr<CodeCheck> check_data_races(Tracker& tracker, CodeFindings& findings);
std::unique_ptr<CodeCheck> check_heap(Tracker& tracker, CodeFindings& findings);
std::unique_ptr<CodeCheck> check_faults(Tracker& tracker, CodeFindings& findings);
std::unique_ptr<CodeCheck> check_stuck_threads(Tracker& tracker, CodeFindings& findings);

// All of those, as one of the Analyzer's checks. It comes after the check for panics.
std::unique_ptr<Check> check_checked_code(Tracker& tracker, Report& report);

// Gives a story to the first finding of each kind, in a replay. It comes after every other check.
std::unique_ptr<Check> tell_stories(Tracker& tracker, Report& report);

// The same as moment_of(), but with the source of the call that returns to `at`, if that is known.
Moment moment_at(const trace::Boot& boot, const trace::Event& event, uint64_t at);

} // namespace analysis
