// `run line [MOVES]`: guests take and give back the two permits of a FairSemaphore.
// `run phases [MOVES]`: guests read and write under a PhaseLock.
//
// Both are doors that guests ask to pass. The first moves are fixed and the rest are random, and
// after each, just those guests must be inside that the rules in waiting.h let in.

#include "kernel/shell/command.h"
#include "labs/runner/guest/checking.h"
#include "labs/runner/guest/dice.h"
#include "stage.h"
#include "waiting.h"

namespace {

constexpr uint32_t PERMITS = 2;

// A permit is like a reader's hold, at a door that has room for only so many.
enum class Hold : uint8_t { none, permit, read, write };

FairSemaphore* semaphore;
PhaseLock* phase_lock;

BEGIN_UNCHECKED

template <Hold hold>
void take() {
    if (hold == Hold::permit)
        sem_wait(*semaphore);
    else if (hold == Hold::read)
        rw_read_lock(*phase_lock);
    else
        rw_write_lock(*phase_lock);
}

template <Hold hold>
void give() {
    if (hold == Hold::permit)
        sem_signal(*semaphore);
    else if (hold == Hold::read)
        rw_read_unlock(*phase_lock);
    else
        rw_write_unlock(*phase_lock);
}

template <Hold old_hold, Hold new_hold>
void give_and_take() {
    give<old_hold>();
    take<new_hold>();
}

struct Move {
    Hold gives;
    Hold takes;
    const char* what;
    void (*errand)();
};

using enum Hold;
constexpr Move MOVES[] = {
    {none, permit, "asks for a permit", take<permit>},
    {permit, none, "signals", give<permit>},
    {permit, permit, "signals, and at once asks again", give_and_take<permit, permit>},
    {none, read, "asks to read", take<read>},
    {none, write, "asks to write", take<write>},
    {read, none, "stops reading", give<read>},
    {write, none, "stops writing", give<write>},
    {read, read, "stops reading, and at once asks to read", give_and_take<read, read>},
    {read, write, "stops reading, and at once asks to write", give_and_take<read, write>},
    {write, read, "stops writing, and at once asks to read", give_and_take<write, read>},
    {write, write, "stops writing, and at once asks to write", give_and_take<write, write>}};

// Who should be where.
class Rules {
public:
    void ask(uint32_t guest, Hold hold) {
        holds_[guest] = hold;
        line_[waiting_++] = guest;
        let_in(false);
    }

    void leave(uint32_t guest) {
        const bool was_writing = holds_[guest] == write;
        holds_[guest] = none;
        is_inside_[guest] = false;
        inside_--;
        let_in(was_writing);
    }

    Hold hold_of(uint32_t guest) const { return holds_[guest]; }
    bool is_waiting(uint32_t guest) const { return holds_[guest] != none && !is_inside_[guest]; }

private:
    void let_in(bool writer_has_left) {
        bool has_writer = false;
        for (const Hold hold : holds_)
            has_writer = has_writer || hold == write;
        for (uint32_t place = 0; place < waiting_;) {
            const Hold hold = holds_[line_[place]];
            if (hold == permit ? inside_ < PERMITS
                               : hold == read && (writer_has_left || !has_writer))
                admit(place);
            else
                place++;
        }
        if (inside_ == 0 && waiting_ != 0)
            admit(0);
    }

    void admit(uint32_t place) {
        is_inside_[line_[place]] = true;
        inside_++;
        for (waiting_--; place < waiting_; place++)
            line_[place] = line_[place + 1];
    }

    Hold holds_[GUESTS] = {}; // what each has, or waits for
    bool is_inside_[GUESTS] = {};
    uint32_t inside_ = 0;
    uint32_t line_[GUESTS] = {};
    uint32_t waiting_ = 0;
};

// The guest gives up any hold that it has, and then asks for that one.
struct Cue {
    uint32_t guest;
    Hold hold;
};

class Script {
public:
    bool play(Span<const Cue> opening, uint32_t moves) {
        open_stage();
        bool is_right = true;
        for (uint32_t move = 0; move < moves && is_right; move++) {
            if (move < opening.size())
                cue(opening[move]);
            else
                improvise(opening[0].hold == permit, move);
            is_right = settle() && agrees_with_rules();
        }
        // Even after a mistake, so that the guests who are left asleep are truly stuck.
        while (clear_the_room())
            is_right = settle() && is_right && agrees_with_rules();
        return close_stage(is_right);
    }

private:
    void cue(Cue cue) {
        const Hold had = rules_.hold_of(cue.guest);
        for (const Move& move : MOVES) {
            if (move.gives == had && move.takes == cue.hold)
                send(cue.guest, move.what, move.errand,
                     had != none && cue.hold != none ? Pace::hurried : Pace::usual);
        }
        if (had != none)
            rules_.leave(cue.guest);
        if (cue.hold != none)
            rules_.ask(cue.guest, cue.hold);
    }

    // Spells with few guests, when the door is often free, alternate with spells of long lines.
    void improvise(bool is_semaphore, uint32_t move) {
        constexpr uint32_t SPELL = 40;
        const uint32_t roll = dice_.roll(1, 12);
        if (roll == 1)
            return raise_false_alarm(dice_.roll(0, GUESTS - 1));
        if (roll == 2 && clear_the_room())
            return;
        const bool is_quiet = move / SPELL % 2 == 1;
        uint32_t guest = dice_.roll(0, GUESTS - 1);
        if (is_quiet && roll > 6 && clear_the_room())
            return;
        while (is_busy(guest))
            guest = (guest + 1) % GUESTS;
        const Hold hold = is_semaphore ? permit : dice_.roll(1, 3) == 1 ? write : read;
        cue({guest, rules_.hold_of(guest) != none && dice_.roll(0, 1) == 0 ? none : hold});
    }

    // All who are inside leave together. False if there are none.
    bool clear_the_room() {
        bool has_any = false;
        for (uint32_t guest = 0; guest < GUESTS; guest++) {
            if (rules_.hold_of(guest) != none && !is_busy(guest)) {
                cue({guest, none});
                has_any = true;
            }
        }
        return has_any;
    }

    bool agrees_with_rules() const {
        for (uint32_t guest = 0; guest < GUESTS; guest++) {
            if (rules_.is_waiting(guest) && !is_busy(guest))
                return complain(guest, "has gone in, but it should still be waiting");
        }
        for (uint32_t guest = 0; guest < GUESTS; guest++) {
            if (!rules_.is_waiting(guest) && is_busy(guest))
                return complain(guest, "is asleep, but it has nothing to wait for");
        }
        return true;
    }

    Rules rules_;
    Dice dice_;
};

bool run_line(uint32_t moves) {
    static constexpr Cue OPENING[] = {{0, permit}, {1, permit}, {2, permit}, {0, permit}};
    semaphore = &sem_make(Room{0}, PERMITS);
    return Script{}.play(OPENING, moves);
}

bool run_phases(uint32_t moves) {
    static constexpr Cue OPENING[] = {{0, read}, {1, write}, {2, read}, {3, write},
                                      {4, read}, {0, none},  {1, none}};
    phase_lock = &rw_make(Room{0});
    PhaseLock& other = rw_make(Room{1}); // which must not be in anyone's way
    rw_write_lock(other);
    const bool is_right = Script{}.play(OPENING, moves);
    rw_write_unlock(other);
    return is_right;
}

END_UNCHECKED

} // namespace

WORKLOAD(run_line, "line", usual_count(400, 12), "see who gets a FairSemaphore's permits");
WORKLOAD(run_phases, "phases", usual_count(400, 12), "see who goes in at a PhaseLock");
