// darter explore: looks for a schedule on which the commands go wrong, and says how to repeat it.

#include "host-tools/darter/commands/explore/seeds.h"
#include "host-tools/darter/commands/shared.h"
#include "host-tools/darter/system/parallel.h"
#include "host-tools/darter/system/signal_flag.h"
#include "host-tools/trace/escape.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/core.h>

namespace darter {
namespace {

constexpr uint64_t MOST_SEEDS = 1'000'000;
constexpr uint64_t USUAL_SEEDS = 100;
constexpr uint64_t MOST_JOBS = 256;
constexpr uint64_t MOST_SECONDS = 1'000'000;
constexpr uint64_t NO_LIMIT = UINT64_MAX;

constexpr const char* NOT_MODELLED =
    "Threads switch only at locks, sleeps, wakeups, Traced<T> and the accesses of checked files.\n"
    "Not modelled: weak memory orders among atomics alone, real times, and devices.\n";

IgnoredKinds kinds_named(const std::vector<std::string>& names) {
    IgnoredKinds kinds;
    for (const std::string& name : names) {
        const auto* known = std::ranges::find(analysis::FINDING_KINDS, name);
        if (known == std::end(analysis::FINDING_KINDS)) {
            std::string all;
            for (const std::string_view kind : analysis::FINDING_KINDS)
                all += (all.empty() ? "" : ", ") + std::string{kind};
            throw std::runtime_error{"--ignore: '" + trace::terminal_text(name) +
                                     "' is not one of " + all};
        }
        kinds.insert(static_cast<analysis::Finding::Kind>(known - analysis::FINDING_KINDS));
    }
    return kinds;
}

class ExploreCommand : public Command {
public:
    void declare(Options& options) override {
        declare_hardware(options, request_.hardware);
        kernel_.declare(options);
        options.text({"-c,--commands", "'COMMAND; COMMAND'",
                      "What each run does (default: each workload of the files or the lab)"},
                     commands_);
        options.number({"--time", "SECONDS", "How long to search"}, seconds_, 1, MOST_SECONDS);
        options.number({"--schedules", "N", "Stop after this many"}, schedules_, 1, NO_LIMIT - 1);
        options.repeated({"--ignore", "KIND", "Go on past findings of this kind; may be repeated"},
                         ignored_);
        options.flag("--faults", "Let checked code's allocations and disk requests fail",
                     has_faults_);
        options.number({"--most-faults", "N", "The same, with at most so many in one schedule"},
                       most_faults_, 1, exploration::MOST_TWISTS);
        options.text({"--json", "FILE", "Also write the verdict there"}, json_path_);
        options.number({"--seeds", "N", "Search by seeds instead, with one boot for each"},
                       seeds_.count, 1, MOST_SEEDS);
        options.number({"--first-seed", "N", "The seed to start from, if not 1"}, seeds_.first, 1,
                       UINT32_MAX - MOST_SEEDS);
        options.number({"--jobs", "N", "How many seeds to run at once"}, seeds_.jobs, 1, MOST_JOBS);
        declare_boot_options(options, request_.boot_options);
    }

    int run() override {
        const IgnoredKinds ignored = kinds_named(ignored_);
        if (!commands_ && !kernel_.is_custom())
            throw std::runtime_error{
                "there is nothing to explore: give --with FILE, --lab NAME or -c 'COMMANDS'"};
        if (is_by_seeds() && faults().most != 0)
            throw std::runtime_error{"a search by seeds lets nothing fail: leave out --seeds and "
                                     "--first-seed to search with --faults"};
        trace::FileUses files;
        kernel_.add_inputs(files);
        files.writes("--json", json_path_);
        const Descriptor json =
            json_path_.empty() ? Descriptor{} : open_file(json_path_, O_WRONLY | O_CREAT | O_TRUNC);
        if (!is_by_seeds())
            kernel_.need_checker();
        request_.build = kernel_.build(request_.hardware.arch);
        kernel_.require_lab_for(commands_.value_or(""), request_.build, request_.hardware.arch);

        const Verdict verdict =
            search(commands_ ? Arguments{*commands_} : kernel_.default_commands(), ignored);
        if (json.is_open())
            write_all(json.get(), verdict.json(), json_path_);
        return verdict.exit_status;
    }

private:
    bool is_by_seeds() const { return seeds_.count != 0 || seeds_.first != 0; }

    exploration::Faults faults() const {
        const uint32_t unlimited = has_faults_ ? exploration::Faults::ANY : 0;
        return {most_faults_ != 0 ? static_cast<uint32_t>(most_faults_) : unlimited};
    }

    // Each gets an equal share of what those before it have left.
    Verdict search(const Arguments& tests, const IgnoredKinds& ignored) {
        std::optional<SignalFlag> interrupt;
        if (!is_by_seeds()) {
            request_.cancel = &interrupt.emplace(std::initializer_list<int>{SIGINT}).flag();
            // The explorer has limits of its own, and this one would count the time of all
            // schedules.
            std::erase_if(request_.boot_options, [](const std::string& option) {
                return option.starts_with("watchdog=");
            });
        }
        ScheduleLimits left{std::chrono::seconds{seconds_}, schedules_};
        Verdict all;
        for (size_t done = 0; done < tests.size() && all.exit_status == EXIT_CLEAN; done++) {
            if (left.schedules == 0 || (done != 0 && interrupt && interrupt->flag())) {
                all.add({.text = "not searched"});
                fmt::print("{}: not searched.\n", trace::terminal_text(tests[done]));
                continue;
            }
            request_.commands = tests[done] + std::string{THEN_POWER_OFF};
            const size_t sharers = tests.size() - done;
            const ScheduleLimits share{left.time / static_cast<int64_t>(sharers),
                                       std::max<uint64_t>(left.schedules / sharers, 1), NO_LIMIT,
                                       faults()};
            const Verdict verdict =
                is_by_seeds()
                    ? search_seeds(request_,
                                   {std::max<uint64_t>(seeds_.first, 1),
                                    seeds_.count != 0 ? seeds_.count : USUAL_SEEDS, seeds_.jobs},
                                   ignored)
                    : search_schedules(request_, share, ignored);
            left.time -= verdict.coverage.is_complete ? Clock::duration{} : share.time;
            left.schedules -= std::min(left.schedules, verdict.coverage.schedules);
            fmt::print(verdict.exit_status == EXIT_USAGE ? stderr : stdout, "{}{}",
                       verdict.exit_status == EXIT_USAGE ? "darter: " : "", verdict.text);
            std::fflush(stdout);
            all.add(verdict);
        }
        if (all.exit_status == EXIT_CLEAN && !is_by_seeds())
            fmt::print("{}", NOT_MODELLED);
        return all;
    }

    KernelChoice kernel_;
    BootRequest request_;
    std::optional<std::string> commands_;
    uint64_t seconds_ = 10;
    uint64_t schedules_ = NO_LIMIT;
    std::vector<std::string> ignored_;
    bool has_faults_ = false;
    uint64_t most_faults_ = 0;
    std::string json_path_;
    SeedRange seeds_{0, 0, host_cores()};
};

} // namespace

std::unique_ptr<Command> make_explore_command() {
    return std::make_unique<ExploreCommand>();
}

} // namespace darter
