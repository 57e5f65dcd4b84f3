// What the threads of a replay did, in the words of a story. story.cpp chooses what to tell.
#pragma once

#include <map>
#include <set>

#include "host-tools/analysis/checked/act.h"

namespace analysis {

// One event that a story could tell of.
struct Beat {
    // After a `block` its actor cannot go on, so the switch that follows is no preemption. A
    // `twist` is a failure that the search has brought about.
    enum class Kind : uint8_t { access, lock, block, twist, other };

    Kind kind;
    uint64_t actor;  // a thread's id, or a larger number for a CPU's interrupts
    uint64_t object; // the variable, lock, channel or item
    bool writes;
    trace::Event event;
    std::string text{}; // for those that are not accesses
    std::string name{}; // of a lock or a Traced<T>
    uint64_t woken = 0;
    // The kernel does it for an actor that blocks. Its line is that of `call`, if that is known.
    bool is_kernels = false;
    std::optional<trace::Event> call{};
};

// Of one boot.
class Beats {
public:
    explicit Beats(const trace::Boot& boot) : boot_(boot) {}

    void on_step(const Step& step, const Act& act);

    const std::vector<Beat>& all() const { return all_; }
    // How many come before any thread is made.
    size_t set_up() const { return set_up_; }
    const std::map<uint64_t, std::string>& thread_names() const { return names_; }
    // Unlike a thread's own name, no two actors have the same.
    std::string name_of(uint64_t actor) const;
    // "reads count=3". It is empty for a beat that is told only if a finding cites it.
    std::string text_of(const Beat& beat) const;

private:
    void take(const Step& step, const Act& act, uint64_t actor);
    void note_woken(const Step& step);
    void note_local(const Act& act);
    std::string local_name(const std::string& name, uint64_t start) const;
    void name_object(const Step& step);
    std::string object_name(const Beat& beat) const;
    std::string short_name(uint64_t address, ktr::Place place) const;
    std::string value_text(int64_t value, uint64_t bytes) const;

    trace::Boot boot_;
    std::vector<Beat> all_;
    std::map<uint64_t, std::string> names_;               // of the actors
    std::map<uint64_t, std::string> items_;               // the user's, by address
    size_t blocks_ = 0;                                   // of those, from malloc()
    std::map<std::string, std::vector<uint64_t>> locals_; // where those of each name start
    std::map<uint32_t, int> handlers_running_;
    std::map<uint64_t, trace::Event> calls_; // by actor: the call that it may be blocking in
    std::map<std::string, std::set<uint64_t>> namesakes_;
    size_t set_up_ = SIZE_MAX;
    TestLocks test_locks_;
};

} // namespace analysis
