#include "host-tools/analysis/stack.h"

#include <algorithm>

#include "host-tools/trace/kernel_image.h"

namespace analysis {
namespace {

bool is_under(std::string_view path, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
}

} // namespace

std::string Frame::source() const {
    return line == 0 ? "" : file + ":" + std::to_string(line);
}

// The build gives the tree's own files paths that start at its top.
bool is_own_code(std::string_view path) {
    if (is_under(path, {"kernel/workloads/", "kernel/labs/"}))
        return path != "kernel/workloads/team.cpp"; // which only starts a workload's threads
    return !path.empty() && path.find("/lib/clang/") == std::string_view::npos &&
           !is_under(path,
                     {"kernel/", "ktr/", "arch/", "compat/", "labs/runner/", "iso/user/lib/"});
}

int distance_from_user(const Frame& frame) {
    if (frame.line == 0)
        return 4;
    if (is_own_code(frame.file))
        return is_under(frame.file, {"kernel/", "labs/"}) ? 1 : 0;
    return is_under(frame.file, {"kernel/check/", "kernel/crash/", "kernel/base/"}) ? 3 : 2;
}

const Frame* leading_frame(const std::vector<Frame>& frames) {
    const auto best = std::ranges::min_element(frames, {}, distance_from_user);
    return best == frames.end() || best->line == 0 ? nullptr : &*best;
}

std::span<const Frame> telling_frames(const std::vector<Frame>& frames) {
    const auto is_own = [](const Frame& frame) {
        return is_own_code(frame.file) && frame.line != 0;
    };
    auto first = std::find_if(frames.begin(), frames.end(), is_own);
    if (first == frames.end())
        return frames;
    if (first != frames.begin() && !std::prev(first)->file.starts_with("kernel/check/"))
        --first;
    return {first, std::find_if(frames.rbegin(), frames.rend(), is_own).base()};
}

std::vector<Frame> frames_at(const trace::KernelImage& kernel, uint64_t pc) {
    std::vector<Frame> frames;
    for (const trace::SourceFrame& source : kernel.source_of(pc))
        frames.push_back({pc, source.function, source.file, source.line, true});
    if (frames.empty()) { // written in assembly, or in no function
        const trace::Function* function = kernel.function_at(pc);
        frames.push_back({pc, function != nullptr ? function->name : kernel.describe(pc)});
    }
    frames.back().inlined = false;
    return frames;
}

std::vector<Frame> frames_of_calls(const trace::KernelImage& kernel,
                                   const std::vector<uint64_t>& return_addresses) {
    std::vector<Frame> frames;
    for (const uint64_t address : return_addresses) {
        if (address == 0)
            continue;
        // A call ends just before the address that it returns to, which may be on a later line.
        for (Frame& frame : frames_at(kernel, address - 1)) {
            frame.pc = address;
            frames.push_back(std::move(frame));
        }
    }
    return frames;
}

std::string frame_text(const Frame& frame) {
    return frame.function + (frame.line != 0 ? " at " + frame.source() : "") +
           (frame.inlined ? " (inlined)" : "") +
           (frame.uncertain ? " (uncertain: a frame may be missing)" : "");
}

std::string heading_of(const Stack& stack) {
    const Frame* leader = leading_frame(stack.frames);
    return (leader != nullptr ? leader->source() + ": " : "") +
           (stack.thread.empty() ? "" : stack.thread + " ") + stack.title;
}

} // namespace analysis
