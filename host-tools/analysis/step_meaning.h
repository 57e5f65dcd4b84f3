// What an event means to the analyses. The kernel's events are known by their names and labels:
// those of locks from ktr/lock_kinds.h, and the rest from a list in step_meaning.cpp.
#pragma once

#include "host-tools/analysis/step.h"

namespace analysis {

// How to make a step of one type of event. A null field is one that the type does not have.
struct Meaning {
    Step blank;
    std::optional<Topic> topic; // that it is needed for
    const trace::Parameter* object = nullptr;
    const trace::Parameter* thread = nullptr;
    const trace::Parameter* word = nullptr; // a literal that is the step's name
    const trace::Parameter* kind = nullptr;
    const trace::Parameter* reference = nullptr;
    const trace::Parameter* mode = nullptr;
    const trace::Parameter* permits_left = nullptr;
    const trace::Parameter* interrupts = nullptr;
    const trace::Parameter* cpu = nullptr;
    const trace::Parameter* space = nullptr;

    Step step_of(const trace::Event& event) const;
};

// By EventType::number. They are worked out once for each kernel, and live as long as it does.
const std::vector<Meaning>& meanings_in(const trace::KernelImage& kernel);

// For a look at one event, with no Tracker. The step points to `event`.
Step step_of(const trace::Event& event);

// Then the first frame is the lock's own P() or V(), and the code that matters is what called that.
bool is_logged_by_declared_lock(const trace::Event& event);
// The return address in the code that an event is about: caller1, or for those caller2.
const trace::Caller* acting_caller(const trace::Event& event);

} // namespace analysis
