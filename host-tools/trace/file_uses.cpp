#include "host-tools/trace/file_uses.h"

#include <filesystem>

#include "host-tools/trace/error.h"

namespace trace {
namespace {

namespace fs = std::filesystem;

// A device or a pipe, such as /dev/null, keeps nothing that could be spoiled.
bool is_same_file(const std::string& one, const std::string& other) {
    std::error_code absent;
    if (fs::exists(one, absent) || fs::exists(other, absent))
        return fs::is_regular_file(one, absent) && fs::equivalent(one, other, absent);
    return final_target(one) == final_target(other);
}

} // namespace

std::string final_target(const std::string& path) {
    constexpr int MOST_LINKS = 40;
    std::error_code ignored;
    fs::path target = fs::absolute(path, ignored);
    for (int links = 0; links < MOST_LINKS && fs::is_symlink(target, ignored); links++)
        target = target.parent_path() / fs::read_symlink(target, ignored);
    const fs::path tidy = fs::weakly_canonical(target, ignored);
    return tidy.empty() ? target : tidy;
}

void FileUses::add(Use use) {
    if (use.path.empty())
        return;
    for (const Use& earlier : uses_) {
        if (!(use.is_output || earlier.is_output) || !is_same_file(use.path, earlier.path))
            continue;
        const bool both = use.is_output && earlier.is_output;
        const Use& writer = use.is_output ? use : earlier;
        const Use& victim = use.is_output ? earlier : use;
        throw Error(writer.role + " would overwrite " + (both ? "another output" : "an input") +
                    ": " + final_target(victim.path) + " is also " +
                    (victim.role.starts_with('-') ? "given to " : "") + victim.role);
    }
    uses_.push_back(std::move(use));
}

} // namespace trace
