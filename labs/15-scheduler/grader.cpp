// The lab's grader. It works out each job's share and waits from the scheduler's own events, in the
// stories of harness/stories.cpp. Times are in microseconds, and only the jobs' own time counts.

#include "labs/runner/lab.h"

#include <algorithm>
#include <map>
#include <utility>

namespace darter::labs::THIS_LAB {
namespace {

constexpr double TICKS_PER_MICROSECOND = 1000;
constexpr double MOST_DRIFT = 900;
constexpr double AT_ONCE = 30;

struct Job {
    std::string name;
    double tickets = 0;
    bool is_ready = true;
    double used = 0;
    double due = 0;
    double most_ahead = 0; // of what it was due, at any moment
    double most_behind = 0;
    double waiting = 0;        // ready while others ran, since it last ran itself
    std::vector<double> waits; // one before each of its turns
};

class Story {
public:
    Story(const Run& run, int number, bool counts_tickets) : number_{number} {
        bool is_on = false;
        for (const Event& event : run.all("test_story test_curtain test_job sched_*")) {
            if (is_on)
                pass_time(static_cast<double>(event.timestamp - now_) / TICKS_PER_MICROSECOND);
            now_ = event.timestamp;
            if (event.is("test_story test_curtain"))
                is_on = event.is("test_story") && event.number("STORY") == number;
            else if (is_on)
                follow(event, counts_tickets);
        }
        require(total_ > 5000, "the trace does not show the jobs of story {} run", number);
    }

    std::vector<Job> all(std::string_view role) const {
        std::vector<Job> found;
        for (const auto& [id, job] : jobs_) {
            require(!job.name.empty() || job.tickets < 10 || job.due < MOST_DRIFT,
                    "in story {}, a job never runs", number_);
            if (job.name.starts_with(role))
                found.push_back(job);
        }
        require(!found.empty(), "in story {}, no {} ever runs", number_, role);
        return found;
    }

    double percent(double time) const { return 100 * time / total_; }

private:
    Job* job_of(uint32_t thread) { return jobs_.contains(thread) ? &jobs_[thread] : nullptr; }

    void follow(const Event& event, bool counts_tickets) {
        const analysis::Step step = event.step();
        if (Job* job = job_of(event.thread_id()))
            job->name = event.thread->name;
        if (event.is("test_job")) {
            jobs_[static_cast<uint32_t>(event.number("ID"))].tickets =
                counts_tickets ? static_cast<double>(event.number("TICKETS")) : 1;
        } else if (event.is("sched_timeout sched_wakeup") && job_of(step.other_thread) != nullptr) {
            job_of(step.other_thread)->is_ready = true;
        } else if (event.is("sched_switch")) {
            if (running_ != nullptr)
                running_->is_ready = event.text("STATE") == "preempted";
            running_ = job_of(step.other_thread);
            if (running_ != nullptr)
                running_->waits.push_back(std::exchange(running_->waiting, 0));
        }
    }

    void pass_time(double time) {
        if (running_ == nullptr)
            return;
        total_ += time;
        running_->used += time;
        double tickets = 0;
        for (const auto& [id, job] : jobs_)
            tickets += job.is_ready ? job.tickets : 0;
        for (auto& [id, job] : jobs_) {
            if (!job.is_ready)
                continue;
            job.due += time * job.tickets / tickets;
            job.waiting += &job != running_ ? time : 0;
            job.most_ahead = std::max(job.most_ahead, job.used - job.due);
            job.most_behind = std::max(job.most_behind, job.due - job.used);
        }
    }

    int number_;
    uint64_t now_ = 0;
    double total_ = 0;
    std::map<uint32_t, Job> jobs_; // by thread
    Job* running_ = nullptr;
};

void require_drift_within(const Story& story, int number, double most) {
    for (const Job& job : story.all("")) {
        const bool is_ahead = job.most_ahead > job.most_behind;
        require(std::max(job.most_ahead, job.most_behind) <= most,
                "in story {}, {} gets {:.0f} us {} its share, and {:.0f} are allowed. In all it is "
                "due {:.0f} us, and runs for {:.0f}",
                number, job.name, std::max(job.most_ahead, job.most_behind),
                is_ahead ? "ahead of" : "behind", most, job.due, job.used);
    }
}

void require_turns_of(const Story& story, double least) {
    double used = 0;
    double turns = 0;
    for (const Job& job : story.all("hog")) {
        used += job.used;
        turns += static_cast<double>(job.waits.size());
    }
    require(used / turns >= least,
            "in story 1, the hogs' turns last {:.0f} us on average, and should last {:.0f} or more",
            used / turns, least);
}

template <int Number>
void shares_follow_tickets(const Run& run) {
    const Story story{run, Number, true};
    require_drift_within(story, Number, MOST_DRIFT);
    if (Number == 1)
        require_turns_of(story, 150);
}

void hogs_take_long_equal_turns(const Run& run) {
    const Story story{run, 1, false};
    require_drift_within(story, 1, 2 * MOST_DRIFT);
    require_turns_of(story, 450);
}

// After a boost, it may find all three hogs ahead of it on level 0.
void the_typist_is_answered_at_once(const Run& run) {
    const Job typist = Story{run, 2, false}.all("typist").front();
    const auto late = static_cast<size_t>(
        std::ranges::count_if(typist.waits, [](double wait) { return wait > AT_ONCE; }));
    require(4 * late <= typist.waits.size(),
            "in story 2, the typist waits for a hog {} times of {}, and a quarter are allowed",
            late, typist.waits.size());
    const double longest = std::max(std::ranges::max(typist.waits), typist.waiting);
    require(longest <= 700, "in story 2, the typist once waits for {:.0f} us, and 700 are allowed",
            longest);
}

void errands_go_first(const Run& run) {
    const std::vector<Job> errands = Story{run, 3, false}.all("errand");
    require(errands.size() == 4, "in story 3, an errand never runs");
    for (const Job& errand : errands) {
        const double longest = std::max(std::ranges::max(errand.waits), errand.waiting);
        require(longest <= AT_ONCE, "in story 3, {} waits for {:.0f} us while a hog runs",
                errand.name, longest);
    }
}

void the_gamer_gains_nothing(const Run& run) {
    const Story story{run, 4, false};
    const double share = story.percent(story.all("gamer").front().used);
    require(share <= 40, "in story 4, the gamer gets {:.0f}% of the CPU, and 40% is allowed",
            share);
}

void hogs_give_way_and_do_not_starve(const Run& run) {
    const Story story{run, 5, false};
    const std::vector<Job> hogs = story.all("hog");
    require(hogs.size() == 2, "in story 5, a hog never runs");
    for (const Job& hog : hogs) {
        const double longest = std::max(std::ranges::max(hog.waits), hog.waiting);
        require(longest <= 11'000, "in story 5, {} waits for {:.0f} us, so a boost has missed it",
                hog.name, longest);
        require(story.percent(hog.used) <= 8,
                "in story 5, {} gets {:.0f}% of the CPU though brief jobs are waiting, and 8% is "
                "allowed",
                hog.name, story.percent(hog.used));
    }
}

const Registration REGISTRATION{{
    .title = "A scheduling policy: stride, and a multi-level feedback queue",
    .files = {"starter/stride.cpp", "starter/feedback.cpp"},
    .scenarios = {{.commands = "run stride",
                   .cpus = 1,
                   .seeds = 2,
                   .watchdog_ms = 400,
                   .checks = {{"shares follow the tickets", 15, shares_follow_tickets<1>},
                              {"a late job gets its share from then on", 10,
                               shares_follow_tickets<2>},
                              {"a sleeper earns nothing meanwhile", 10, shares_follow_tickets<3>},
                              {"short naps neither gain nor cost", 10, shares_follow_tickets<4>}}},
                  {.commands = "run feedback",
                   .cpus = 1,
                   .seeds = 2,
                   .watchdog_ms = 400,
                   .checks = {{"hogs take long and equal turns", 5, hogs_take_long_equal_turns},
                              {"a typist is answered at once", 15, the_typist_is_answered_at_once},
                              {"a short job goes ahead of long ones", 10, errands_go_first},
                              {"to nap just before the end of a turn gains nothing", 10,
                               the_gamer_gains_nothing},
                              {"hogs give way to brief jobs, but do not starve", 10,
                               hogs_give_way_and_do_not_starve}}},
                  {.commands = "run rehearsal",
                   .cpus = 1,
                   .checks = {{"the checker finds no mistake, with 16 jobs", 5}},
                   .search = Search{}}},
}};

} // namespace
} // namespace darter::labs::THIS_LAB
