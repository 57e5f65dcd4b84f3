#include "host-tools/ktrdump/watch/lock_text.h"

#include <fmt/core.h>

#include "host-tools/analysis/findings.h"
#include "host-tools/analysis/print.h"
#include "host-tools/trace/escape.h"

namespace ktrdump::watch {
namespace {

constexpr const char* FIGURES = " {:>8} {:>9} {:>7} {:>7} {:>7} {:>7}  ";
constexpr size_t FIGURES_WIDTH = 53;

std::string figures_text(const analysis::LockFigures& lock) {
    const auto time = [](const analysis::Durations& durations, uint64_t nanoseconds) {
        return durations.count != 0 ? analysis::duration_text(nanoseconds) : "-";
    };
    return fmt::format(FIGURES, lock.acquisitions, lock.contentions,
                       time(lock.wait, lock.wait.total), time(lock.wait, lock.wait.longest),
                       time(lock.hold, lock.hold.total), time(lock.hold, lock.hold.longest));
}

} // namespace

Lines lock_lines(const std::vector<analysis::LockRow>& locks, size_t width) {
    if (locks.empty())
        return wrapped("No lock has been taken while its events were on.", width);
    const auto name_of = [](const analysis::LockRow& lock) {
        return trace::terminal_text(fmt::format("{} ({})", lock.name, ktr::name_of(lock.kind)));
    };
    size_t names = 0;
    for (const analysis::LockRow& lock : locks)
        names = std::max(names, width_of(name_of(lock)));
    const size_t room = width - std::min(width, FIGURES_WIDTH);
    names = std::min(names, room);
    const bool has_paths = room >= 2 * names;

    Lines lines{
        {{{fitted("lock", names) +
               fmt::format(FIGURES, "taken", "contended", "waited", "longest", "held", "longest") +
               (has_paths ? "most waited in, or else most held in" : ""),
           Style::strong}}}};
    for (const analysis::LockRow& lock : locks) {
        const analysis::Moment& path = lock.paths.front().first;
        const std::string place =
            fmt::format("{} {}", analysis::function_of(path.event), path.source);
        lines.push_back(
            {{{fitted(name_of(lock), names), lock.contentions != 0 ? Style::name : Style::plain},
              {figures_text(lock)},
              {has_paths ? trace::terminal_text(place) : "", Style::caller}}});
    }
    return lines;
}

} // namespace ktrdump::watch
