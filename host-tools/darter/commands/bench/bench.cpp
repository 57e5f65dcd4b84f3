// darter bench: measures Darter and its peers in one run. docs/performance.md has the methods.

#include "host-tools/darter/command.h"
#include "host-tools/darter/commands/bench/session.h"
#include "host-tools/darter/system/descriptor.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/core.h>
#include <stdexcept>

namespace darter {
namespace {

struct Group {
    const char* name;
    void (*measure)(bench::Session&);
    bool has_counts;
};

constexpr Group GROUPS[] = {
    {"event", bench::measure_event, true},      {"wire", bench::measure_wire, true},
    {"ktrdump", bench::measure_ktrdump, false}, {"boot", bench::measure_boot, true},
    {"build", bench::measure_build, false},     {"check", bench::measure_check, false},
    {"explore", bench::measure_explore, false}, {"threads", bench::measure_threads, false},
};

std::string group_names() {
    std::string names;
    for (const Group& group : GROUPS)
        names += (names.empty() ? "" : ", ") + std::string{group.name};
    return names;
}

class BenchCommand : public Command {
public:
    void declare(Options& options) override {
        options.repeated({"--only", "GROUP...", "Measure only these: " + group_names()}, only_);
        options.choice({"--arch", "ARCH", "The kernel to measure"}, arch_,
                       {"i386", "x86_64", "both"});
        options.flag("--no-peers", "Leave out Linux and babeltrace2", no_peers_);
        options.flag("--counts", "Only Darter's figures that do not vary with load", counts_);
        options.flag("--markdown", "Print the table as Markdown", markdown_);
        options.text({"--json", "FILE", "Where the JSON goes (default: build/bench.json)"}, json_);
    }

    int run() override {
        const std::vector<Group> groups = chosen_groups();
        bench::Session session{.build = own_build(),
                               .arches = arch_ == "both" ? ARCHES : std::vector{arch_},
                               .with_peers = !no_peers_ && !counts_,
                               .counts_only = counts_};
        if (json_.empty())
            json_ = (session.build.is_installed() ? "." : session.build.folder) + "/bench.json";
        // A bad path shows now, and an earlier run's figures last until there are new ones.
        open_file(json_, O_WRONLY | O_CREAT);

        for (const Group& group : groups) {
            fmt::print(stderr, "darter: measuring '{}'\n", group.name);
            group.measure(session);
        }
        fmt::print("{}", markdown_ ? as_markdown(session.rows) : as_text(session.rows));
        std::fflush(stdout);
        write_file(json_, as_json(session.rows));
        fmt::print(stderr, "darter: wrote {}\n", json_);
        return session.failed ? EXIT_FAILED : EXIT_CLEAN;
    }

private:
    std::vector<Group> chosen_groups() const {
        for (const std::string& name : only_) {
            const auto is_it = [&name](const Group& group) { return group.name == name; };
            const Group* group = std::find_if(std::begin(GROUPS), std::end(GROUPS), is_it);
            if (group == std::end(GROUPS))
                throw std::runtime_error{"--only: '" + name + "' is not one of " + group_names()};
            if (counts_ && !group->has_counts)
                throw std::runtime_error{"--counts leaves nothing of '" + name + "': it is timed"};
        }
        std::vector<Group> groups;
        for (const Group& group : GROUPS) {
            const bool named = std::find(only_.begin(), only_.end(), group.name) != only_.end();
            if (named || (only_.empty() && (group.has_counts || !counts_)))
                groups.push_back(group);
        }
        return groups;
    }

    std::vector<std::string> only_;
    std::string arch_ = "both";
    std::string json_;
    bool no_peers_ = false;
    bool counts_ = false;
    bool markdown_ = false;
};

} // namespace

std::unique_ptr<Command> make_bench_command() {
    return std::make_unique<BenchCommand>();
}

} // namespace darter
