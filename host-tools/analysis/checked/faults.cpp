// Faults that the kernel has judged for itself, and that only need words: `undefined`, `failed`,
// and the `out-of-bounds` and `use-after-free` of globals and locals.
#include <set>

#include <fmt/core.h>

#include "host-tools/analysis/checked/checks.h"

namespace analysis {
namespace {

using Kind = Finding::Kind;

struct Words {
    Kind kind;
    std::string summary;
    std::string what;
    std::string advice;
    bool stops_kernel = false;
};

Words words_for_undefined(const trace::Event& event) {
    const std::string what = text_field(event, "WHAT");
    const std::string type = text_field(event, "TYPE");
    const int64_t left = number_field(event, "LEFT");
    const int64_t right = number_field(event, "RIGHT");
    if (what == "misuse")
        return {Kind::undefined, type, "does that", "POSIX does not say what happens then."};
    if (what == "index")
        return {Kind::out_of_bounds, fmt::format("the index {} is outside a {}", left, type),
                fmt::format("uses the index {}", left),
                "An array of N elements has the indexes 0 to N - 1.", true};
    if (what == "null" || what == "member")
        return {Kind::undefined, fmt::format("a null pointer is used as a {}", type),
                "follows a null pointer",
                "Check the pointer before its use. An allocation gives null when memory is short.",
                true};
    // The compiler fills each new local with a pattern, which for a pointer is one of these.
    if (what == "misaligned" &&
        (left == static_cast<int64_t>(0xaaaa'aaaa'aaaa'aaaa) || left == UINT32_MAX))
        return {
            Kind::undefined, "a pointer is used that seems never to have been given a value",
            fmt::format("uses the address {:#x}", static_cast<uint64_t>(left)),
            "In checked code a local variable starts out as that pattern. Set it on every path.",
            true};
    if (what == "misaligned")
        return {Kind::undefined,
                fmt::format("a misaligned pointer: a {} must lie at a multiple of {}", type, right),
                fmt::format("uses the address {:#x}", static_cast<uint64_t>(left)),
                "Copy the bytes with memcpy(), or align the buffer with alignas."};
    if (what == "/" && right == 0)
        return {Kind::undefined, "a division by zero", fmt::format("divides {} by 0", left),
                "Check the divisor before dividing.", true};
    if (what == "shift")
        return {Kind::undefined, fmt::format("a bad shift: a {} cannot be shifted so", type),
                fmt::format("shifts {} by {}", left, right),
                "The count must be from 0 to one less than the type's bits. For more bits, start "
                "from uint64_t{1}. In C, a signed value must not be shifted into its sign."};
    if (what == "length")
        return {Kind::undefined, fmt::format("an array cannot have the length {}", left),
                "declares it", "The length must be at least 1.", left != 0};
    if (what == "unreachable")
        return {Kind::undefined, "code that is declared unreachable is reached", "gets there",
                "A [[noreturn]] function may have returned.", true};
    return {Kind::undefined, fmt::format("a signed overflow: the result does not fit in {}", type),
            what == "negate" ? fmt::format("negates {}", left)
                             : fmt::format("works out {} {} {}", left, what, right),
            "Use a wider type, or an unsigned one if it is meant to wrap round.", what == "/"};
}

Words words_for_bounds(const trace::Event& event, const Act& act) {
    const trace::PlaceName place = place_of(event, act);
    const std::string how = text_field(event, "HOW");
    const std::string where =
        place.size != 0 ? fmt::format("{}, which has {}", place.text, trace::bytes_text(place.size))
                        : fmt::format("outside its variable, at {:#x}", act.address);
    return {Kind::out_of_bounds, fmt::format("a {} {}", how, where), how + "s there",
            "Check the index or the length here against the variable's size.", true};
}

Words words_for_end(const trace::Event& event, const Act& act) {
    const std::string how = text_field(event, "HOW");
    const std::string text = text_field(event, "TEXT");
    if (how == "exit")
        return {Kind::failed, fmt::format("the program exits with status {}", *act.value),
                "ends it", "The console may say why."};
    if (how == "abort" && text.empty())
        return {Kind::failed, "the program aborts", "calls abort()", "The console may say why."};
    if (how == "abort")
        return {Kind::failed, fmt::format("assert({}) fails", text), "finds it false",
                "Work back from the values that it has read, to where each was last written."};
    const auto address = static_cast<uint64_t>(*act.value);
    const bool is_null = text == "page fault" && address < PAGE_BYTES;
    return {Kind::failed, "the program crashes: " + (is_null ? "a null pointer is used" : text),
            text == "page fault" ? fmt::format("uses the address {:#x}", address) : "gets there",
            "The console has the calls that led there."};
}

class Faults : public CodeCheck {
public:
    using CodeCheck::CodeCheck;

    void on_step(const Step& step, const Act& act) override {
        using Area = ktr::Place::Area;
        const trace::Event& event = *step.event;
        if (act.verb == Act::Verb::undefined) {
            if (text_field(event, "WHAT") == "member")
                null_member_ = event;
            else if (told_.insert(event.caller1).second)
                tell(words_for_undefined(event), moment(event));
        } else if (act.verb == Act::Verb::bounds && act.place.area != Area::item &&
                   act.place.area != Area::page) {
            tell(words_for_bounds(event, act), moment(event, act.at));
        } else if (act.verb == Act::Verb::returned) {
            tell({Kind::use_after_free, "a local variable is used after its function has returned",
                  text_field(event, "HOW") + "s it",
                  "A pointer to a local is good only until its function returns. Join a thread "
                  "that was given one before returning, or allocate the data.",
                  true},
                 moment(event, act.at));
        } else if (act.verb == Act::Verb::ended) {
            if (act.value != 0 || text_field(event, "HOW") != "exit")
                tell(words_for_end(event, act), moment(event, act.at));
        } else if (act.verb == Act::Verb::failed) {
            const std::string workload = text_field(event, "WORKLOAD");
            // AT is the function's first byte, and not a return address.
            tell({Kind::failed,
                  workload.empty() ? "a command failed" : "the workload " + workload + " failed",
                  workload.empty() ? "gives up" : "returns false", "The console may say why."},
                 act.at != 0 ? moment(event, act.at + 1) : moment(event));
        }
    }

    // To name a member of a null pointer is a fault only if the kernel then crashes on that line.
    void finish(const Crash* crash) override {
        if (!null_member_ || crash == nullptr || !crash->reason.starts_with("page fault ") ||
            crash->threads.empty())
            return;
        const Moment where = moment(*null_member_);
        const Frame* leader = leading_frame(crash->threads.front().frames);
        if (leader != nullptr && leader->source() == where.source)
            tell(words_for_undefined(*null_member_), where);
    }

private:
    void tell(Words words, Moment where) const {
        Finding finding;
        finding.kind = words.kind;
        finding.subjects = {words.summary};
        finding.summary = std::move(words.summary);
        finding.lines = {{std::move(words.what), std::move(where)}};
        finding.advice = std::move(words.advice);
        finding.stops_kernel = words.stops_kernel;
        add(std::move(finding));
    }

    std::set<const trace::Caller*> told_;
    std::optional<trace::Event> null_member_; // the latest
};

} // namespace

std::unique_ptr<CodeCheck> check_faults(Tracker& tracker, CodeFindings& findings) {
    return std::make_unique<Faults>(tracker, findings);
}

} // namespace analysis
