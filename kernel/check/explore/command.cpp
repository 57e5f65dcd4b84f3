// The shell's command `schedule`, which puts the commands after it under the explorer.
//
//     schedule search           the host sends the turns of one schedule after another
//     schedule 0:9,2:3,i1:1@77  thread 0 takes nine steps, thread 2 three, CPU 1's interrupts one
//     schedule 2a3,0:9,2:3@77   and the third allocation of thread 2 fails
//     schedule 0d5=2,0:9@77     the fifth disk request of thread 0 has outcome 2: see chance.h
//     schedule loaded           the next `schedule` takes effect once a program has been loaded
//
// The number after @ is the fingerprint of those steps. Text with no @ only adds its turns to those
// of the next `schedule`, so that a schedule can be longer than a command.

#include "kernel/shell/command.h"
#include "kernel/base/kprintf.h"
#include "kernel/check/explore/actors.h"
#include "kernel/check/explore/explorer.h"
#include "kernel/lib/string.h"
#include "kernel/mm/page.h"
#include "kernel/sched/scheduler.h"
#include "ktr/event.h"

KTR_EVENT(check, replay, "TURNS=%u", unsigned);

namespace check::explore {
namespace {

// Then a search loads the program only once, and QEMU need not translate its code anew each time.
bool awaits_program;
bool is_due;

bool make_mailbox() {
    const PhysAddr memory =
        page_alloc_contiguous(align_up(sizeof(Mailbox), PAGE_BYTES) / PAGE_BYTES);
    if (!memory)
        return false;
    mailbox = static_cast<Mailbox*>(arch::to_virtual(memory));
    mailbox->turn_count = mailbox->fingerprint = 0;
    mailbox->chances.twist_count = mailbox->chances.met_count = 0;
    set_usual_policy(mailbox->policy);
    return true;
}

// The host has checked the text, so this need only be safe.
uint32_t read_number(const char*& text) {
    uint32_t value = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        value = value * 10 + (*text - '0');
    return value;
}

void add_twist(uint32_t actor, char letter, uint32_t ordinal, const char*& text) {
    uint32_t kind = 0;
    while (kind + 1 < CHANCE_KINDS && CHANCE_LETTERS[kind] != letter)
        kind++;
    const auto outcome = static_cast<uint16_t>(*text == '=' ? read_number(++text) : 1);
    Chances& chances = mailbox->chances;
    if (chances.twist_count < MOST_TWISTS)
        chances.twists[chances.twist_count++] = {ordinal, static_cast<uint8_t>(actor),
                                                 static_cast<Chance>(kind), outcome};
}

// Returns whether the schedule is complete.
bool add_turns(const char* text) {
    while (*text != '\0' && *text != '@' && mailbox->turn_count < MOST_STEPS) {
        const uint32_t first = *text == 'i' ? MOST_THREADS : 0;
        text += *text == 'i' ? 1 : 0;
        const uint32_t actor = (first + read_number(text)) % MOST_ACTORS;
        const char sign = *text != '\0' ? *text++ : ':';
        const uint32_t count = read_number(text);
        if (sign == ':')
            mailbox->turns[mailbox->turn_count++] = {actor, count};
        else
            add_twist(actor, sign, count, text);
        text += *text == ',' ? 1 : 0;
    }
    if (*text != '@')
        return false;
    mailbox->fingerprint = read_number(++text);
    return true;
}

void begin_exploring() {
    add_thread(current_thread());
    chosen = &actors[0];
    for (uint32_t cpu = 0; cpu < cpu_count(); cpu++) {
        Actor& actor = interrupts_of(CpuId{cpu});
        actor.cpu = CpuId{cpu};
        actor.notes = &handler_notes[cpu];
        actor.point = SwitchPoint::interrupt;
    }
    take_machine();
    begin_choosing();
    if (!is_searching)
        KTR_LOG(check_replay, mailbox->turn_count);
}

bool schedule(Arguments arguments) {
    if (is_on || current_cpu() != BOOT_CPU || (mailbox == nullptr && !make_mailbox())) {
        kprintf(
            "schedule: it can be given only once, in the foreground, and with 64 MiB or more\n");
        return false;
    }
    if (same_text(arguments[0], "loaded"))
        return awaits_program = true;
    is_searching = same_text(arguments[0], "search");
    if (!is_searching && !add_turns(arguments[0]))
        return true;

    is_due = awaits_program;
    if (!awaits_program)
        begin_exploring();
    return true;
}
SHELL_COMMAND(schedule, "schedule", "TURNS", 1, 1, "dictate the order of threads, for `darter`");

} // namespace
} // namespace check::explore

void check_hooks::program_loaded() {
    using namespace check::explore;
    if (is_due) {
        is_due = false;
        begin_exploring();
    }
}
