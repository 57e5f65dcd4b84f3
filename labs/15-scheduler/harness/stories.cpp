// `run stride [STORY]` and `run feedback [STORY]` play one story of jobs under that policy, or all.
// Each prints what share of the CPU its jobs got. A *hog* never sleeps.

#include "arch/clock.h"
#include "jobs.h"
#include "kernel/console/console.h"
#include "kernel/lib/format.h"
#include "kernel/sched/perturb.h"
#include "kernel/sched/scheduler.h"
#include "kernel/sched/sleep.h"
#include "kernel/shell/command.h"
#include "ktr/event.h"
#include "ktr/switches.h"
#include "labs/runner/guest/checking.h"
#include "labs/runner/guest/dice.h"

KTR_EVENT(test, story, "STORY=%u", unsigned);
KTR_EVENT(test, curtain, "STORY=%u", unsigned);

BEGIN_UNCHECKED
namespace {

// Times are in microseconds.
constexpr uint32_t STORY_LENGTH = 22'000;
constexpr uint32_t ENDLESS = STORY_LENGTH;
constexpr uint32_t EXITS = 0;
constexpr uint32_t RESTART_PERIOD = 100;

// The tickets and the nap are each made up to a quarter more, by the dice.
struct Role {
    const char* name = nullptr;
    uint32_t tickets = 100;
    uint32_t start = 0;
    uint32_t burst = ENDLESS; // how long it works at a time
    uint32_t nap = EXITS;     // and how long it then sleeps
    bool restarts = false;    // as a new job, once it has exited
};

constexpr size_t MOST_ROLES = 6;
using Story = Role[MOST_ROLES];

constexpr Story STRIDE_STORIES[] = {
    {{"hog", 800}, {"hog", 560}, {"hog", 250}, {"hog", 90}, {"hog", 1}},
    {{"early", 700, 0, 4000}, {"hog", 20}, {"hog", 50}, {"late", 40, 13'000}, {"late", 90, 16'000}},
    {{"hog", 100}, {"hog", 200}, {"sleeper", 300, 0, 1500, 7000}},
    {{"hog", 300}, {"nibbler", 100, 0, 70, 6}, {"nibbler", 500, 0, 40, 6}}};

constexpr Story FEEDBACK_STORIES[] = {{{"hog", 800}, {"hog", 1}, {"hog"}, {"hog"}},
                                      {{"hog"}, {"hog"}, {"hog"}, {"typist", 1, 0, 5, 800}},
                                      {{"hog"},
                                       {"hog"},
                                       {"errand", 1, 3500, 500},
                                       {"errand", 1, 6500, 500},
                                       {"errand", 1, 14'500, 500},
                                       {"errand", 1, 17'000, 500}},
                                      {{"hog"}, {"hog"}, {"gamer", 1, 0, 150, 6}},
                                      {{"hog"},
                                       {"hog"},
                                       {"brief", 1, 0, 150, EXITS, true},
                                       {"brief", 1, 0, 150, EXITS, true},
                                       {"brief", 1, 0, 150, EXITS, true}}};

struct Actor {
    Role role;
    Thread* thread;
    uint64_t time_run; // of all its jobs
};

uint64_t story_began;

uint64_t story_time() {
    return to_duration(clock_now() - story_began).microseconds;
}

void work_for(uint32_t time) {
    constexpr int STEPS = 300; // between two looks at the clock, which are slow in QEMU
    const uint64_t end = job_time().microseconds + time;
    while (job_time().microseconds < end && story_time() < STORY_LENGTH) {
        for (int step = 0; step < STEPS; step++)
            asm volatile("");
    }
}

void act(void* argument) {
    Actor& actor = *static_cast<Actor*>(argument);
    work_for(actor.role.burst);
    while (actor.role.nap != EXITS && story_time() < STORY_LENGTH) {
        sleep_for(microseconds(actor.role.nap));
        work_for(actor.role.burst);
    }
    actor.time_run += job_time().microseconds;
}

// Starts the actor's job if that is due, and says when to look again.
uint64_t direct(Actor& actor, size_t place, uint64_t now) {
    if (now < actor.role.start)
        return actor.role.start;
    if (actor.role.restarts && actor.thread != nullptr &&
        actor.thread->state == Thread::State::exited) {
        thread_join(*actor.thread);
        actor.thread = nullptr;
    }
    if (actor.thread == nullptr) {
        char name[Thread::NAME_BYTES];
        format_text(name, "%s/%zu", actor.role.name, place);
        actor.thread = &job_start(name, actor.role.tickets, act, &actor);
    }
    return actor.role.restarts ? now + RESTART_PERIOD : STORY_LENGTH;
}

void play(uint32_t number, const Story& story, Policy& policy) {
    Dice dice{number};
    Actor everyone[MOST_ROLES] = {};
    size_t roles = 0;
    for (; roles < MOST_ROLES && story[roles].name != nullptr; roles++) {
        Role& role = everyone[roles].role = story[roles];
        role.tickets += dice.roll(0, role.tickets / 4);
        role.nap += dice.roll(0, role.nap / 4);
    }
    const Span<Actor> cast{everyone, roles};

    KTR_LOG(test_story, number);
    jobs_begin(policy);
    story_began = clock_now();
    for (uint64_t now = 0; now < STORY_LENGTH; now = story_time()) {
        uint64_t next = STORY_LENGTH;
        for (size_t place = 0; place < roles; place++)
            next = min(next, direct(cast[place], place, now));
        sleep_for(microseconds(next - min(next - 1, story_time())));
    }
    KTR_LOG(test_curtain, number);

    for (const Actor& actor : cast) {
        if (actor.thread != nullptr)
            thread_join(*actor.thread);
    }
    kprintf("story %u\n", number);
    for (size_t place = 0; place < roles; place++)
        kprintf("%9s/%zu %5u tickets %6llu us %3llu%%\n", cast[place].role.name, place,
                cast[place].role.tickets, static_cast<unsigned long long>(cast[place].time_run),
                static_cast<unsigned long long>(cast[place].time_run * 100 / STORY_LENGTH));
}

bool play_stories(Span<const Story> stories, uint32_t only, Policy& (*make)(Room)) {
    if (only > stories.size()) {
        kprintf("the stories are 1 to %zu\n", stories.size());
        return false;
    }
    if (CHECK_HOOK(exploring)) {
        kprintf("a story needs the timer, which the explorer takes over: try `run rehearsal`\n");
        return true;
    }
    constexpr const char* EVENTS[] = {"test_*", "sched_switch", "sched_timeout", "sched_wakeup"};
    ktr::enable(EVENTS);
    const bool was_perturbing = perturbing;
    perturbing = false; // its delays would count against the policy
    thread_set_priority(current_thread(), JOB_PRIORITY + 1);
    for (uint32_t number = 1; number <= stories.size(); number++) {
        if (only == 0 || only == number)
            play(number, stories[number - 1], make(Room{0}));
    }
    thread_set_priority(current_thread(), PRIORITY_NORMAL);
    perturbing = was_perturbing;
    return true;
}

bool run_stride(uint32_t story) {
    return play_stories(STRIDE_STORIES, story, make_stride);
}

bool run_feedback(uint32_t story) {
    return play_stories(FEEDBACK_STORIES, story, make_feedback);
}

} // namespace
END_UNCHECKED

WORKLOAD(run_stride, "stride", 0, "play story 1, 2, 3 or 4 under stride scheduling, or all");
WORKLOAD(run_feedback, "feedback", 0, "play a story from 1 to 5 under the feedback queue, or all");
