// An event of the checker (kernel/check/) as the analyses see it, beside its Step.
#pragma once

#include <unordered_set>

#include "host-tools/analysis/step.h"
#include "host-tools/trace/places.h"

namespace analysis {

struct Act {
    // The first five are accesses. docs/events.md describes each as check_VERB.
    enum class Verb : uint8_t {
        read,
        write,
        load,
        store,
        update,
        fence,
        alloc,
        free,
        fresh,
        leak,
        bounds,
        returned,
        undefined,
        sleep,
        wakeup,
        release,
        acquire,
        failed,
        stuck,
        limit,
        misfit,
        replay,
        twist,
        disk,
        ended,
        none,
    };
    // What else can run on the CPU meanwhile: anything, only interrupts, or nothing.
    enum class Context : uint8_t { on, held, off, handler };

    Verb verb = Verb::none;
    Context context = Context::on;
    bool acquires = false; // by its memory order
    bool releases = false;
    ktr::Place place{};
    uint64_t address = 0; // ADDR or CHAN
    uint64_t bytes = 0;
    uint64_t at = 0;   // a return address in the code under test, or 0
    uint64_t from = 0; // the one into its caller, if both are the user's own
    std::optional<int64_t> value;

    bool is_access() const { return verb <= Verb::update; }
    bool is_atomic() const { return verb >= Verb::load && verb <= Verb::update; }
    bool writes() const { return verb != Verb::read && verb != Verb::load; }
};

Act act_of(const trace::Event& event);

// Whether an analysis of checked code needs events of this type.
bool serves_checker(const trace::EventType& type);

// The text of a field, such as ORDER. Empty if there is none.
std::string text_field(const trace::Event& event, std::string_view label);
// The same for a number, or 0.
int64_t number_field(const trace::Event& event, std::string_view label);

// What an access or a fault touches.
trace::PlaceName place_of(const trace::Event& event, const Act& act);

// Tells the locks of the code under test from those that the kernel's services keep for themselves
// (see kernel/check/code.h). A service may also take the former, as ssleep() does, so a lock is
// the test's from the first time that any other code uses it.
class TestLocks {
public:
    // For each step that is_of_lock(). Declared locks are left out: they are made of the others.
    bool includes(const Step& step);
    void clear() { addresses_.clear(); }

private:
    std::unordered_set<uint64_t> addresses_;
};

} // namespace analysis
