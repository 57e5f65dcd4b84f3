#include "host-tools/darter/build/hints.h"

#include "host-tools/darter/system/words.h"

#include <fmt/core.h>

namespace darter {
namespace {

constexpr const char* WHAT_THERE_IS = "docs/posix.md lists what there is.";

std::string text_between(const std::string& line, const std::string& start, char end) {
    const size_t found = line.find(start);
    if (found == std::string::npos)
        return "";
    const size_t from = found + start.size();
    return line.substr(from, line.find(end, from) - from);
}

} // namespace

std::string hint_for(const std::string& messages) {
    const std::string header = text_between(messages, "fatal error: '", '\'');
    if (!header.empty() && messages.find("<" + header + ">") != std::string::npos) {
        if (text_between(messages, "\n", ':').ends_with(".c"))
            return fmt::format("\nDarter's C library has no <{}>. {}", header, WHAT_THERE_IS);
        return "\nThere is no standard library here, but for the compiler's own headers, such as "
               "<stdint.h>. See docs/labs/cpp.md.";
    }
    // Only a program is linked from a NAME.own.o.
    const bool is_of_program = messages.find(".own.o:") != std::string::npos;
    std::string names;
    for (const std::string& line : split_text(messages)) {
        const std::string name = is_of_program
                                     ? text_between(line, "undefined symbol: ", '\n')
                                     : text_between(line, "undeclared identifier '", '\'') +
                                           text_between(line, "unknown type name '", '\'');
        const bool is_posix = name.starts_with("pthread_") || name.starts_with("PTHREAD_") ||
                              name.starts_with("SEM_") || name.starts_with("SCHED_");
        if (!name.empty() && (is_of_program || is_posix) && names.find(name) == std::string::npos)
            names += (names.empty() ? "" : " or ") + name;
    }
    return names.empty() ? ""
                         : fmt::format("\nDarter's C library has no {}, and your files do not "
                                       "define that. {}",
                                       names, WHAT_THERE_IS);
}

} // namespace darter
