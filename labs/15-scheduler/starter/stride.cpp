// Lab 15, part 1: this is round robin, which takes no notice of tickets. The handout is
// labs/15-scheduler/README.md.

#include "policy.h"

#include "kernel/lib/list.h"

namespace {

struct Job {
    uint32_t number = 0;
    ListLink<Job> link;
};

class Stride final : public Policy {
public:
    void arrive(uint32_t job, [[maybe_unused]] uint32_t tickets) override {
        jobs_[job].number = job;
        wake(job);
    }

    void wake(uint32_t job) override { ready_.push_back(jobs_[job]); }

    Turn pick([[maybe_unused]] uint64_t now) override {
        return {ready_.front()->number, STRIDE_TURN};
    }

    void charge(uint32_t job, [[maybe_unused]] uint32_t used, bool is_ready) override {
        ready_.remove(jobs_[job]);
        if (is_ready)
            ready_.push_back(jobs_[job]);
    }

private:
    Job jobs_[MOST_JOBS];
    List<Job, &Job::link> ready_;
};

} // namespace

Policy& make_stride(Room room) {
    return room.make<Stride>();
}
