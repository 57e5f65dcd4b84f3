// Works out from a run's events what each step has touched, and which step has caused which.
#pragma once

#include <unordered_map>

#include "host-tools/analysis/checked/act.h"
#include "host-tools/explore/execution.h"

namespace exploration {

class Footprints {
public:
    // The execution has its steps. Then give it each step's events, between begin_step() calls.
    void begin(Execution& execution);
    void begin_step();
    // False for an event of a service's own lock, which no analysis of the test needs.
    bool add(const analysis::Step& event);
    void finish();

private:
    void touch_memory(uint64_t address, uint64_t bytes, bool writes);
    void add_act(const analysis::Act& act);
    bool add_lock(const analysis::Step& event);
    void add_programs_mutex(const analysis::Step& event);
    bool is_wait_for_lock(const analysis::Step& event) const;
    bool only_retries() const;
    void add_thread_event(const analysis::Step& event);
    void touch(uint64_t object, Touch::Space space, Touch::Use use) {
        execution_->touches.push_back({object, space, use});
    }

    Execution* execution_ = nullptr;
    uint32_t step_ = 0; // one more than the current step, so 0 before the first
    std::vector<const Step*> actors_next_;
    analysis::TestLocks test_locks_;
    std::unordered_map<uint64_t, uint64_t> sizes_;      // of the blocks that were allocated
    std::unordered_map<uint64_t, int64_t> values_;      // of atomics, where they are known
    std::unordered_map<uint64_t, uint64_t> lock_words_; // by the lock's address
    std::unordered_map<uint64_t, bool> is_shared_;      // by a token's reference
    bool has_met_lock_ = false;                         // in the current step
    std::unordered_map<uint32_t, uint32_t> actors_;     // by thread id
    std::vector<std::optional<uint32_t>> enablers_; // by actor: the step that started or woke it
    uint64_t channels_[MOST_ACTORS] = {};           // that each actor joined last
    std::unordered_map<uint32_t, uint32_t> exits_;  // by thread id
};

} // namespace exploration
