// `run signals [MOVES]`: guests wait on a CondVar, and signal it. The first moves are fixed and
// the rest are random. After each, as many must have returned as were signalled, from among those
// that were waiting then.

#include "kernel/base/panic.h"
#include "kernel/shell/command.h"
#include "labs/runner/guest/checking.h"
#include "labs/runner/guest/dice.h"
#include "stage.h"
#include "waiting.h"

namespace {

struct Move {
    const char* what;
    uint32_t signals; // or ALL
    bool waits;
};

constexpr uint32_t ALL = GUESTS;
constexpr Move WAIT{"waits", 0, true};
constexpr Move SIGNAL{"signals", 1, false};
constexpr Move BROADCAST{"broadcasts", ALL, false};
constexpr Move SIGNAL_AND_WAIT{"signals, and at once waits", 1, true};
constexpr Move BROADCAST_AND_WAIT{"broadcasts, and at once waits", ALL, true};
constexpr Move SIGNAL_TWICE{"signals twice", 2, false};

Mutex mutex{"monitor"};
CondVar* condition;
Move move;

BEGIN_UNCHECKED

void make_move() {
    const MutexGuard guard{mutex};
    if (move.signals == ALL)
        cv_broadcast(*condition);
    for (uint32_t i = 0; move.signals != ALL && i < move.signals; i++)
        cv_signal(*condition);
    if (move.waits)
        cv_wait(*condition, mutex);
    KASSERT(mutex_held(mutex), "a CondVar's function has returned without the mutex");
}

// At least one guest is free, and the first such makes the move.
bool play(const Move& next) {
    bool was_waiting[GUESTS] = {};
    uint32_t mover = GUESTS;
    for (uint32_t guest = 0; guest < GUESTS; guest++) {
        was_waiting[guest] = is_busy(guest);
        if (!was_waiting[guest])
            mover = min(mover, guest);
    }
    move = next;
    send(mover, move.what, make_move, Pace::hurried);
    if (!settle())
        return false;
    if (is_busy(mover) != move.waits)
        return complain(mover, move.waits
                                   ? "has returned, but no signal came after it began to wait"
                                   : "is asleep, but it has nothing to wait for");
    uint32_t unused = move.signals;
    for (uint32_t guest = 0; guest < GUESTS; guest++) {
        if (was_waiting[guest] && !is_busy(guest) && unused-- == 0)
            return complain(guest, "has returned, but there was no signal for it");
    }
    for (uint32_t guest = 0; guest < GUESTS; guest++) {
        if (was_waiting[guest] && is_busy(guest) && unused != 0)
            return complain(guest, "is still waiting, and a signal was lost");
    }
    return true;
}

bool improvise(Dice& dice) {
    static constexpr Move OTHERS[] = {SIGNAL,          SIGNAL,    SIGNAL_TWICE,
                                      SIGNAL_AND_WAIT, BROADCAST, BROADCAST_AND_WAIT};
    uint32_t waiting = 0;
    for (uint32_t guest = 0; guest < GUESTS; guest++)
        waiting += is_busy(guest) ? 1 : 0;
    if (dice.roll(1, 12) == 1)
        raise_false_alarm(dice.roll(0, GUESTS - 1));
    const bool may_wait = waiting + 1 < GUESTS;
    return play(may_wait && dice.roll(1, 3) != 1 ? WAIT : OTHERS[dice.roll(0, 5)]);
}

bool run_signals(uint32_t moves) {
    static constexpr Move OPENING[] = {WAIT,   SIGNAL_AND_WAIT,    WAIT,   WAIT,
                                       SIGNAL, BROADCAST_AND_WAIT, SIGNAL, SIGNAL};
    const Span<const Move> opening{OPENING};
    condition = &cv_make(Room{0});
    open_stage();
    Dice dice;
    bool is_right = true;
    for (uint32_t i = 0; i < moves && is_right; i++)
        is_right = i < opening.size() ? play(opening[i]) : improvise(dice);
    // Even after a mistake, so that the guests who are left asleep are truly stuck.
    return close_stage(play(BROADCAST) && is_right);
}

END_UNCHECKED

} // namespace

WORKLOAD(run_signals, "signals", usual_count(300, 12), "see whom a CondVar's signals wake");
