// `run commits [COUNT]` makes that many commits, with no cut until the end.
//
// `run cut` tries a cut at every write and flush of some commits, with every set of lost writes.
// `run two-cuts` tries every pair of cuts, so the second may come in recovery. `run rivals
// [ROUNDS]` has two threads commit at once, with a cut at random. `run mishap` is the least history
// that has a commit and a recovery, for `darter explore --faults`.
//
// Under the explorer each of these plays one history, and leaves the cuts to the search.

#include "kernel/base/panic.h"
#include "kernel/shell/command.h"
#include "ktr/mute.h"
#include "ktr/switches.h"
#include "labs/runner/guest/checking.h"
#include "labs/runner/guest/dice.h"
#include "machine.h"

BEGIN_UNCHECKED
namespace {

constexpr uint32_t ALL_LOST = UINT32_MAX;
// Of more unflushed writes than this, the older ones are all lost or all kept.
constexpr uint32_t MOST_VARIED_WRITES = 8;

using Commits = Span<const Commit>;

void enable_events() {
    constexpr const char* EVENTS[] = {"test_*", "io_started", "io_cut", "io_lost"};
    ktr::enable(EVENTS);
}

Ending live(Commits commits, Cut cut = {}) {
    bool goes_on = machine_start(cut);
    for (size_t i = 0; i < commits.size() && goes_on; i++)
        goes_on = machine_commit(commits[i]);
    return machine_stop();
}

// Goes through the cuts of one life. How a life ends shows which cuts are left.
class Sweep {
public:
    Cut cut() const {
        const bool loses_oldest = (losses_ >> MOST_VARIED_WRITES) != 0;
        return {request_, loses_oldest ? losses_ | ALL_LOST << MOST_VARIED_WRITES : losses_};
    }

    // False once all have been tried.
    bool advance(Ending ending) {
        if (++losses_ < 1U << min(ending.unflushed, MOST_VARIED_WRITES + 1))
            return true;
        request_++;
        losses_ = 0;
        return ending.was_early;
    }

private:
    uint32_t request_ = 1;
    uint32_t losses_ = 0;
};

// Three lives. The last only recovers, to show what the second has left.
struct History {
    Commits first;
    Commits second;
    Ending endings[2] = {};

    void play(Cut first_cut, Cut second_cut, uint32_t explored_cuts = 0) {
        machine_reset(explored_cuts);
        endings[0] = live(first, first_cut);
        endings[1] = live(second, second_cut);
        live({});
    }

    // Most go well, so only one that goes wrong is played again for the trace.
    bool goes_well(Cut first_cut, Cut second_cut) {
        {
            const MuteGuard mute;
            play(first_cut, second_cut);
        }
        if (!machine_is_wrong())
            return true;
        play(first_cut, second_cut);
        KASSERT(machine_is_wrong(), "the journal went wrong, but not in the same history again");
        return false;
    }
};

bool try_cuts(History history, uint32_t cuts) {
    enable_events();
    if (CHECK_HOOK(exploring)) {
        history.play({}, {}, cuts);
        return machine_verdict(1);
    }
    uint32_t histories = 0;
    Sweep first;
    do {
        Sweep second;
        do {
            histories++;
            if (!history.goes_well(first.cut(),
                                   cuts == 2 ? second.cut() : Cut{Cut::AT_THE_END, ALL_LOST}))
                return machine_verdict(histories);
        } while (cuts == 2 && second.advance(history.endings[1]));
    } while (first.advance(history.endings[0]));
    return machine_verdict(histories);
}

bool run_cut(uint32_t /*count*/) {
    static constexpr Commit FIRST[] = {{1, "01"}, {2, "3142"}, {3, "1"}, {4, "104"}};
    static constexpr Commit SECOND[] = {{5, "21"}, {6, "1"}};
    return try_cuts({FIRST, SECOND}, 1);
}

bool run_two_cuts(uint32_t /*count*/) {
    static constexpr Commit FIRST[] = {{1, "1"}, {2, "01"}};
    static constexpr Commit SECOND[] = {{3, "12"}};
    return try_cuts({FIRST, SECOND}, 2);
}

bool run_mishap(uint32_t /*count*/) {
    static constexpr Commit FIRST[] = {{1, "01"}};
    return try_cuts({FIRST, {}}, 1);
}

bool run_commits(uint32_t count) {
    static constexpr const char* SHAPES[] = {"20", "4", "0312", "142", "3", "4021", "13"};
    enable_events();
    Dice dice;
    machine_reset();
    bool goes_on = machine_start({Cut::AT_THE_END, ALL_LOST});
    for (uint32_t made = 0; made < count && goes_on; made++) {
        const Commit commit{made % 255 + 1, SHAPES[made < 4 ? made : dice.roll(0, 6)]};
        goes_on = machine_commit(commit) && machine_look();
    }
    machine_stop();
    live({});
    return machine_verdict(1);
}

bool run_rivals(uint32_t rounds) {
    static constexpr Commit RIVALS[] = {{1, "01"}, {2, "10"}};
    const bool is_explored = CHECK_HOOK(exploring);
    enable_events();
    Dice dice;
    uint32_t round = 0;
    do {
        machine_reset(is_explored ? 1 : 0);
        if (machine_start(is_explored ? Cut{} : Cut{dice.roll(2, 18), dice.roll(0, 255)}))
            machine_commit_rivals(RIVALS);
        machine_stop();
        live({});
    } while (++round < rounds && !is_explored && !machine_is_wrong());
    return machine_verdict(round);
}

} // namespace
END_UNCHECKED

WORKLOAD(run_commits, "commits", usual_count(20, 2), "make commits, with no cut until the end");
WORKLOAD(run_mishap, "mishap", 0, "cut the power in one commit, and recover");
WORKLOAD(run_cut, "cut", 0, "cut the power at every write and flush of four commits");
WORKLOAD(run_two_cuts, "two-cuts", 0, "cut the power twice, so also in recovery");
WORKLOAD(run_rivals, "rivals", usual_count(100, 4), "commit from two threads, with a cut");
