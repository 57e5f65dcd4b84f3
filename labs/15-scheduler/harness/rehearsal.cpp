// `run rehearsal [TURNS]` calls each policy as the scheduler would, but with jobs and times that
// are made up. It uses every job's number, the least and the most tickets, and very long turns. Run
// checked, it shows a policy's overruns and overflows at their lines.

#include "kernel/console/console.h"
#include "kernel/shell/command.h"
#include "labs/runner/guest/checking.h"
#include "labs/runner/guest/dice.h"
#include "policy.h"

BEGIN_UNCHECKED
namespace {

constexpr uint32_t SECOND = 1'000'000;

class Rehearsal {
public:
    explicit Rehearsal(Policy& policy) : policy_{policy} {}

    // It begins with every job ready. Then there are spells with few jobs, and with many.
    bool run(const char* name, uint32_t turns) {
        for (uint32_t job = 0; job < MOST_JOBS; job++)
            make_ready(job);
        for (uint32_t count = 0; count < turns; count++) {
            const bool is_thinning = count / (2 * MOST_JOBS) % 2 == 0;
            if (ready_ == 0 || dice_.roll(1, 8) <= (is_thinning ? 1 : 6))
                make_ready(dice_.roll(0, MOST_JOBS - 1));
            const Turn turn = policy_.pick(now_);
            if (turn.job >= MOST_JOBS || states_[turn.job] != State::ready) {
                kprintf("wrong: %s has picked job %u, which is not ready\n", name, turn.job);
                return false;
            }
            end_turn(turn, dice_.roll(1, 8) > (is_thinning ? 6 : 1));
        }
        return true;
    }

private:
    enum class State : uint8_t { absent, ready, asleep };

    void make_ready(uint32_t job) {
        constexpr uint32_t TICKETS[] = {1, 7, 300, MOST_TICKETS};
        if (states_[job] == State::absent)
            policy_.arrive(job, TICKETS[dice_.roll(0, 3)]);
        else if (states_[job] == State::asleep)
            policy_.wake(job);
        ready_ += states_[job] != State::ready ? 1 : 0;
        states_[job] = State::ready;
    }

    void end_turn(Turn turn, bool stays_ready) {
        const uint32_t longest = ready_ == 1 ? SECOND : min(turn.length, SECOND) + 2;
        const uint32_t used = dice_.roll(0, 1) == 0 ? longest : dice_.roll(0, longest);
        now_ += used;
        policy_.charge(turn.job, used, stays_ready);
        if (!stays_ready) {
            states_[turn.job] = dice_.roll(1, 3) == 1 ? State::absent : State::asleep;
            ready_--;
        }
    }

    Policy& policy_;
    Dice dice_;
    State states_[MOST_JOBS] = {};
    uint32_t ready_ = 0;
    uint64_t now_ = 0;
};

bool run_rehearsal(uint32_t turns) {
    return Rehearsal{make_stride(Room{0})}.run("stride", turns) &&
           Rehearsal{make_feedback(Room{0})}.run("feedback", turns);
}

} // namespace
END_UNCHECKED

WORKLOAD(run_rehearsal, "rehearsal", usual_count(10'000, 100),
         "call both policies, with no thread");
