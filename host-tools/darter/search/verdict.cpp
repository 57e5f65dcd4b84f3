#include "host-tools/darter/search/verdict.h"

#include "host-tools/trace/json.h"

#include <algorithm>
#include <fmt/core.h>

namespace darter {
namespace {

using exploration::Coverage;

// What a twist of each kind of Chance is.
constexpr const char* TWIST_NAMES[CHANCE_KINDS] = {"failed allocation", "disk error",
                                                   "power cut",         "lost write",
                                                   "spurious wakeup",   "passed-over waiter"};

std::string up_to(uint32_t most, const std::string& noun) {
    return most == 0 ? "no " + noun : "up to " + count_text(most, noun);
}

std::string not_all_text(uint64_t schedules) {
    return count_text(schedules, "schedule") +
           (schedules == 1 ? ", which may not be all" : ", which are not all");
}

bool has_kind(const Coverage& coverage, Chance kind) {
    return (coverage.chance_kinds >> static_cast<uint32_t>(kind) & 1) != 0;
}

// What to call a twist in this search.
std::string twist_noun(const Coverage& coverage) {
    const bool has_faults = has_kind(coverage, Chance::allocation) ||
                            has_kind(coverage, Chance::disk_request) ||
                            has_kind(coverage, Chance::power_cut);
    return has_faults || coverage.chance_kinds == 0 ? "failure" : "odd wakeup";
}

// "every schedule with up to 1 failure, and every one with up to 2 failures and no preemption"
std::string bounds_text(const Coverage& coverage) {
    const std::string noun = twist_noun(coverage);
    std::string text;
    if (coverage.failures_in_full)
        text = "every schedule with " + up_to(*coverage.failures_in_full, noun);
    if (coverage.preemptions)
        text += fmt::format(
            "{} with {} and {}", text.empty() ? "every schedule" : ", and every one",
            coverage.failures ? up_to(*coverage.failures, noun) : "any number of " + noun + "s",
            up_to(*coverage.preemptions, "preemption"));
    return text;
}

// "A failure here is a failed allocation or a disk error"
std::string failures_text(const Coverage& coverage) {
    std::string text;
    for (const Chance kind : {Chance::allocation, Chance::disk_request, Chance::power_cut,
                              Chance::spurious, Chance::waiter}) {
        if (has_kind(coverage, kind))
            text += fmt::format("{} a {}", text.empty() ? "" : " or",
                                TWIST_NAMES[static_cast<size_t>(kind)]);
    }
    const std::string noun = twist_noun(coverage);
    return text.empty()
               ? ""
               : fmt::format(".\n{} {} here is{}", noun == "failure" ? "A" : "An", noun, text);
}

std::string with_chances_text(const Coverage& coverage) {
    const std::string count = count_text(coverage.schedules, "schedule");
    const std::string bounds = bounds_text(coverage);
    if (coverage.is_complete)
        return fmt::format("all {}, with any number of {}s{}", count, twist_noun(coverage),
                           failures_text(coverage));
    return (bounds.empty() ? not_all_text(coverage.schedules) : bounds + ", in " + count) +
           failures_text(coverage);
}

// An unset bound is none at all, unless both are unset: then nothing is claimed.
void narrow_bounds(Coverage& coverage, const Coverage& more) {
    const auto least = [](std::optional<uint32_t> one, std::optional<uint32_t> other) {
        return one && other ? std::min(one, other) : one ? one : other;
    };
    const bool both_claim =
        (coverage.preemptions || coverage.failures) && (more.preemptions || more.failures);
    coverage.preemptions =
        both_claim ? least(coverage.preemptions, more.preemptions) : std::nullopt;
    coverage.failures = both_claim ? least(coverage.failures, more.failures) : std::nullopt;
}

} // namespace

std::string count_text(uint64_t count, const std::string& noun) {
    std::string digits = std::to_string(count);
    for (size_t end = digits.size(); end > 3; end -= 3)
        digits.insert(end - 3, ",");
    return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string twists_text(std::span<const exploration::Twist> twists) {
    std::string text;
    for (size_t kind = 0; kind < CHANCE_KINDS; kind++) {
        if (const auto count =
                std::ranges::count(twists, static_cast<Chance>(kind), &exploration::Twist::kind))
            text += (text.empty() ? "" : ", ") + count_text(count, TWIST_NAMES[kind]);
    }
    return text;
}

std::string coverage_text(const exploration::Coverage& coverage) {
    if (coverage.chance_kinds != 0 || coverage.failures)
        return with_chances_text(coverage);
    if (coverage.is_complete)
        return coverage.schedules == 1 ? "the only schedule"
                                       : "all " + count_text(coverage.schedules, "schedule");
    if (!coverage.preemptions)
        return not_all_text(coverage.schedules);
    return fmt::format("every schedule with {}, and {}", up_to(*coverage.preemptions, "preemption"),
                       count_text(coverage.others, "other"));
}

void Verdict::add(const Verdict& later) {
    const exploration::Coverage& more = later.coverage;
    // What holds of several searches is what holds of the least of them.
    if (text.empty() || coverage.is_complete) {
        coverage.preemptions = more.preemptions;
        coverage.failures = more.failures;
    } else if (!more.is_complete) {
        narrow_bounds(coverage, more);
    }
    coverage.is_complete = (text.empty() || coverage.is_complete) && more.is_complete;
    coverage.schedules += more.schedules;
    exit_status = later.exit_status;
    text += later.text;
    findings = later.findings;
    replay = later.replay;
}

std::string Verdict::json() const {
    using trace::Json;
    Json all = Json::array();
    for (const std::string& finding : findings)
        all.push_back(Json::parse(finding));
    // "preemptions" has no other condition, so a bound that has one goes under a key of its own.
    const Json preemptions = coverage.preemptions ? Json(*coverage.preemptions) : Json{};
    const Json with_failures =
        coverage.failures ? Json{{"failures", *coverage.failures}, {"preemptions", preemptions}}
                          : Json{};
    return trace::json_text({{"schedules", coverage.schedules},
                             {"complete", coverage.is_complete},
                             {"preemptions", coverage.failures ? Json{} : preemptions},
                             {"with_failures", with_failures},
                             {"findings", all},
                             {"replay", replay.empty() ? Json{} : Json(replay)}}) +
           "\n";
}

} // namespace darter
