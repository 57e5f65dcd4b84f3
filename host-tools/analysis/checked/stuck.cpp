// The `stuck` check. The kernel says which threads can never go on. This says where each of them
// waits, for whom, and whether its wakeup has come already.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "host-tools/analysis/checked/checks.h"
#include "host-tools/trace/arguments.h"

namespace analysis {
namespace {

struct Touch {
    uint64_t address = 0;
    uint64_t time = 0;
};

// A waker changes the condition shortly before it calls wakeup(), and a sleeper tests it shortly
// before it sleeps. So the last few addresses that a thread has used are enough.
struct Recent {
    std::array<Touch, 12> touches{};

    void add(Touch touch) {
        const auto same = std::ranges::find(touches, touch.address, &Touch::address);
        *(same != touches.end() ? same : std::ranges::min_element(touches, {}, &Touch::time)) =
            touch;
    }
    // 0 if it is not among them.
    uint64_t latest(uint64_t address) const {
        const auto found = std::ranges::find(touches, address, &Touch::address);
        return found != touches.end() ? found->time : 0;
    }
};

// A thread's latest reads, from which those of the loop that it is stuck in can be told.
class Reads {
public:
    struct Read {
        trace::Event event;
        uint64_t address;
        bool is_local;
        uint64_t time_before = 0; // of the same code's previous read of that address
        uint32_t count = 1;
    };

    void add(Read read) {
        const auto same = std::ranges::find_if(latest_, [&](const Read& other) {
            return other.address == read.address && other.event.caller1 == read.event.caller1;
        });
        if (same != latest_.end()) {
            read.time_before = same->event.timestamp;
            read.count += same->count;
        }
        if (same != latest_.end() || latest_.size() == MOST_KEPT)
            latest_.erase(same != latest_.end() ? same : latest_.begin());
        latest_.push_back(read);
    }

    // Those of its last round, or none if the loop reads nothing that is checked. Locals count
    // only if there is nothing else, since mostly they just hold what was read.
    std::vector<Read> of_loop() const {
        if (latest_.empty() || latest_.back().count < FEWEST_ROUNDS)
            return {};
        std::vector<Read> round = latest_;
        std::erase_if(round, [&](const Read& read) {
            return read.event.timestamp <= latest_.back().time_before;
        });
        if (!std::ranges::all_of(round, &Read::is_local))
            std::erase_if(round, [](const Read& read) { return read.is_local; });
        return round;
    }

private:
    static constexpr size_t MOST_KEPT = 32;
    // The kernel lets a loop make a thousand steps before it calls it stuck.
    static constexpr uint32_t FEWEST_ROUNDS = 16;

    std::vector<Read> latest_; // the oldest first
};

struct Activity {
    std::optional<trace::Event> last;  // any event
    std::optional<trace::Event> sleep; // its last check_sleep
    std::string_view reason;           // of its last sleep of any kind
    uint64_t channel = 0;
    bool is_programs = false;
    Recent reads;
    Recent writes;
    Reads in_detail;
};

// The last wakeup on a channel.
struct Wakeup {
    trace::Event event;
    Recent news; // what its thread had written
    std::vector<uint32_t> woken{};
};

class StuckThreads : public CodeCheck {
public:
    using CodeCheck::CodeCheck;

    void on_step(const Step& step, const Act& act) override {
        if (act.verb == Act::Verb::stuck)
            return note_stuck(*step.event);
        is_cut_ = is_cut_ || (act.verb == Act::Verb::limit &&
                              text_field(*step.event, "WHAT").starts_with("Only the program's"));
        if (step.action == Action::join)
            threads_.erase(step.other_thread);
        const bool is_traced = step.action == Action::read || step.action == Action::write;
        if (!act.is_access() && !is_traced && step.action != Action::sleep &&
            step.action != Action::wakeup && step.action != Action::contend &&
            act.verb != Act::Verb::sleep && act.verb != Act::Verb::wakeup)
            return;

        Activity& thread = threads_[step.thread()];
        thread.last = *step.event;
        thread.is_programs |=
            step.event->caller1 != nullptr && kernel().is_in_program(step.event->caller1->pc);
        if (act.is_access() || is_traced) {
            const Touch touch{is_traced ? step.address : act.address, step.time()};
            const bool writes = is_traced ? step.action == Action::write : act.writes();
            if (writes)
                thread.writes.add(touch);
            if (!writes || act.verb == Act::Verb::update) {
                thread.reads.add(touch);
                const bool is_local =
                    act.verb == Act::Verb::read && act.place.area == ktr::Place::Area::stack;
                thread.in_detail.add({*step.event, touch.address, is_local});
            }
        } else if (act.verb == Act::Verb::sleep) {
            thread.sleep = *step.event;
        } else if (step.action == Action::sleep) {
            thread.reason = step.name;
            thread.channel = step.address;
        } else if (act.verb == Act::Verb::wakeup) {
            wakeups_.insert_or_assign(act.address, Wakeup{*step.event, thread.writes});
        } else if (step.action == Action::wakeup) {
            if (const auto wakeup = wakeups_.find(step.address); wakeup != wakeups_.end())
                wakeup->second.woken.push_back(step.other_thread);
        }
    }

    void finish(const Crash* crash) override {
        if (stuck_.empty())
            return;
        // A thread that waits for another to end is stuck only because that one is.
        const auto is_bystander = [](const Stuck& one) { return one.is_joining; };
        if (!std::ranges::all_of(stuck_, is_bystander))
            std::erase_if(stuck_, is_bystander);

        Finding finding;
        finding.kind = Finding::Kind::stuck;
        finding.stops_kernel = true;
        finding.noticed = noticed_;
        std::vector<std::string> names;
        for (Stuck& one : stuck_) {
            if (one.loops_unseen && crash != nullptr)
                place_by_stack(one, *crash);
            names.push_back(one.name);
            finding.lines.insert(finding.lines.end(), one.lines.begin(), one.lines.end());
        }
        // Of a program's thread the report has only the kernel's frames, which tell nothing.
        for (const Stack& stack : crash != nullptr ? crash->stacks() : std::vector<Stack>{}) {
            const auto stuck = std::ranges::find(stuck_, stack.thread, &Stuck::name);
            if (stuck != stuck_.end() && !stuck->is_programs && finding.stacks.size() < MOST_NAMED)
                finding.stacks.push_back(stack);
        }
        conclude(finding, names);
        add(std::move(finding));
    }

private:
    static constexpr size_t MOST_NAMED = 6;

    struct Stuck {
        uint32_t id;
        std::string name;
        std::vector<Finding::Line> lines{};
        uint32_t waits_for = 0; // the thread that holds its lock
        bool is_joining = false;
        bool is_programs = false;
        bool missed_wakeup = false;
        bool loops = false;
        bool loops_unseen = false; // its loop logs no read, so its last event may be from before
    };

    static void place_by_stack(Stuck& stuck, const Crash& crash) {
        const auto is_it = [&](const Crash::Thread& thread) { return thread.name == stuck.name; };
        if (std::ranges::count_if(crash.threads, is_it) != 1)
            return;
        if (const Frame* frame =
                leading_frame(std::ranges::find_if(crash.threads, is_it)->frames)) {
            stuck.lines[0].what = "loops for good";
            stuck.lines[0].moment.source = frame->source();
            stuck.lines[0].moment.function = frame->function;
        }
    }

    // A wakeup is lost if the sleeper has not seen what it was about.
    const Wakeup* lost_wakeup(uint32_t id, const Activity& thread) const {
        const auto found = wakeups_.find(thread.channel);
        if (found == wakeups_.end() || found->second.event.thread->id == id ||
            std::ranges::count(found->second.woken, id) != 0)
            return nullptr;
        bool has_seen_some = false;
        for (const Touch& write : found->second.news.touches) {
            const uint64_t last_look = thread.reads.latest(write.address);
            if (write.address != 0 && last_look != 0 && last_look < write.time)
                return &found->second;
            has_seen_some = has_seen_some || (write.address != 0 && last_look != 0);
        }
        return has_seen_some ? nullptr : &found->second;
    }

    bool explain_lock_wait(Stuck& stuck) const {
        for (const Waiting& waiting : tracker().locks().waits()) {
            const Wait& wait = waiting.wait;
            if (wait.began.thread->id != stuck.id)
                continue;
            for (const auto& [id, holder] : tracker().locks().holders()) {
                for (const Held& entry : holder.held) {
                    if (entry.hold.lock.address != wait.lock.address || !entry.active ||
                        !traits_of(wait.lock.kind).can_deadlock())
                        continue;
                    stuck.waits_for = id;
                    stuck.lines = {{"waits for " + describe(wait.lock), moment(wait.began)},
                                   {"holds " + describe(wait.lock), moment(entry.hold.began)}};
                    return true;
                }
            }
        }
        return false;
    }

    void explain_sleep(Stuck& stuck, const Activity& thread) const {
        const bool is_placed = thread.sleep && act_of(*thread.sleep).address == thread.channel;
        const trace::Event& event = is_placed ? *thread.sleep : *thread.last;
        std::string what = stuck.is_joining
                               ? "waits for a thread to end"
                               : fmt::format("sleeps for good (\"{}\")", thread.reason);
        for (const Waiting& waiting : tracker().locks().waits()) {
            if (waiting.wait.began.thread->id == stuck.id &&
                traits_of(waiting.wait.lock.kind).of_program())
                what = "waits for good on " + describe(waiting.wait.lock);
        }
        stuck.lines = {{what, moment(event, act_of(event).at)}};
        if (const Wakeup* wakeup = lost_wakeup(stuck.id, thread)) {
            // A sleep is logged as it is asked for, so a later wakeup may still find nobody there.
            stuck.missed_wakeup =
                wakeup->woken.empty() || wakeup->event.timestamp < event.timestamp;
            stuck.lines.push_back(
                {stuck.missed_wakeup
                     ? fmt::format("had {} too early: {} was not asleep yet",
                                   stuck.is_programs ? "signalled" : "called wakeup", stuck.name)
                     : "made the last wakeup there, and it woke only another thread",
                 moment(wakeup->event, act_of(wakeup->event).at)});
        }
    }

    void note_stuck(const trace::Event& event) {
        noticed_ = event.timestamp;
        const uint32_t id = trace::Argument{event, size_t{0}}.thread_id();
        const auto found = threads_.find(id);
        if (found == threads_.end() || std::ranges::count(stuck_, id, &Stuck::id) != 0)
            return;
        const Activity& thread = found->second;
        const std::string how = text_field(event, "HOW");
        Stuck& stuck = stuck_.emplace_back(Stuck{id, thread.last->thread->name});
        stuck.is_joining = how == "sleeps" && (thread.reason == "join" || thread.reason == "job");
        stuck.is_programs = thread.is_programs;
        if (is_cut_) {
            stuck.lines = {{"sleeps for good, after the checks have ended", moment(*thread.last)}};
            return;
        }
        if (how != "starves" && explain_lock_wait(stuck))
            return;
        stuck.loops = how == "loops";
        const std::vector<Reads::Read> round = thread.in_detail.of_loop();
        stuck.loops_unseen = stuck.loops && round.empty();
        if (how == "sleeps")
            explain_sleep(stuck, thread);
        else if (stuck.loops && !round.empty())
            stuck.lines = {{"loops for good, waiting for a change to " + names_of(round),
                            moment(round.back().event)}};
        else
            stuck.lines = {{stuck.loops ? "loops for good, some time after this"
                                        : "gets no further than here: a loop has its CPU",
                            moment(*thread.last)}};
    }

    static std::string names_of(const std::vector<Reads::Read>& reads) {
        std::set<std::string> names;
        for (const Reads::Read& read : reads) {
            const Act act = act_of(read.event);
            names.emplace(act.is_access()
                              ? place_of(read.event, act).text
                              : std::string{trace::Argument{read.event, size_t{0}}.name()});
        }
        std::string text;
        for (const std::string& name : names)
            text += (text.empty() ? "" : " or ") + name;
        return text;
    }

    // The threads of one circle of waits, or none.
    std::vector<std::string> cycle() const {
        for (const Stuck& start : stuck_) {
            std::vector<std::string> names;
            for (auto link = std::ranges::find(stuck_, start.id, &Stuck::id);
                 link != stuck_.end() && names.size() < stuck_.size();
                 link = std::ranges::find(stuck_, link->waits_for, &Stuck::id)) {
                names.push_back(link->name);
                if (link->waits_for == start.id)
                    return names;
            }
        }
        return {};
    }

    void conclude(Finding& finding, std::vector<std::string> names) const {
        const size_t count = names.size();
        if (count > MOST_NAMED) {
            names.resize(MOST_NAMED - 1);
            names.push_back(fmt::format("{} others", count - names.size()));
        }
        if (const std::vector<std::string> circle = cycle(); !circle.empty()) {
            finding.summary = "a cycle: " + circle[0];
            for (size_t i = 1; i <= circle.size(); i++)
                finding.summary +=
                    (i == 1 ? " waits for " : ", which waits for ") + circle[i % circle.size()];
            finding.advice = "None can go on. Take these locks in one order everywhere.";
        } else if (const auto late = std::ranges::find_if(stuck_, &Stuck::missed_wakeup);
                   late != stuck_.end()) {
            finding.summary = fmt::format("a lost wakeup: {} fell asleep after it, and nothing can "
                                          "wake {}",
                                          late->name, listed(names));
            finding.advice = fmt::format(
                "{}Test the condition and go to sleep under the lock that the waker holds as it "
                "changes the condition: {} the lock go only once the thread is asleep.",
                late->is_programs ? "A signal that finds no waiter is forgotten. " : "",
                late->is_programs ? "pthread_cond_wait() lets" : "ssleep() and mtxsleep() let");
        } else if (std::ranges::any_of(stuck_, &Stuck::loops)) {
            finding.summary = fmt::format("a hang: {} can never go on", listed(names));
            finding.advice = "No thread that can still run will change what the loop waits for.";
        } else {
            finding.summary = "nothing can wake " + listed(names);
            finding.advice =
                "Every thread is asleep. Look for a wakeup or a release that some path "
                "leaves out, or for two threads that each hold what the other needs.";
        }
    }

    std::unordered_map<uint32_t, Activity> threads_;
    std::unordered_map<uint64_t, Wakeup> wakeups_; // by channel
    std::vector<Stuck> stuck_;
    uint64_t noticed_ = 0;
    bool is_cut_ = false; // a program has stopped reporting, so what is known of it is stale
};

} // namespace

std::unique_ptr<CodeCheck> check_stuck_threads(Tracker& tracker, CodeFindings& findings) {
    return std::make_unique<StuckThreads>(tracker, findings);
}

} // namespace analysis
