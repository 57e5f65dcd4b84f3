#include "host-tools/darter/commands/shared.h"

#include "host-tools/darter/system/files.h"
#include "host-tools/darter/system/words.h"
#include "host-tools/trace/error.h"
#include "labs/runner/lab_build.h"

#include <fmt/core.h>

namespace darter {
namespace {

// The harness is read as text, since to build every lab would take minutes.
bool defines_workload(const labs::Lab& lab, const std::string& name) {
    const std::string folder = labs::in_tree(lab.places.harness) + "/";
    for (const std::string& file : file_exists(folder) ? list_folder(folder) : Arguments{}) {
        const std::string text = file.ends_with(".cpp") ? read_file(folder + file) : "";
        for (size_t at = 0; (at = text.find("WORKLOAD(", at)) != std::string::npos; at++) {
            const size_t quote = std::min(text.find('"', at), text.size());
            if (std::string_view{text}.substr(quote).starts_with('"' + name + '"'))
                return true;
        }
    }
    return false;
}

} // namespace

void declare_hardware(Options& options, Hardware& hardware) {
    constexpr uint64_t LEAST_MEMORY_MIB = 8; // with less, GRUB cannot even complain
    options.choice({"--arch", "i386|x86_64", "The kernel and the machine"}, hardware.arch, ARCHES);
    options.number({"--cpus", "N", "The number of CPUs"}, hardware.cpus, 1, ktr::MAX_RINGS);
    options.number({"--mem", "MIB", "The memory"}, hardware.memory_mib, LEAST_MEMORY_MIB,
                   MOST_MEMORY_MIB);
    options.choice({"--firmware", "bios|uefi", "The firmware"}, hardware.firmware,
                   {"bios", "uefi"});
}

void declare_boot_options(Options& options, std::vector<std::string>& boot_options) {
    options.repeated({"--option", "NAME=VALUE", "A boot option of the kernel; may be repeated"},
                     boot_options);
}

void KernelChoice::declare(Options& options) {
    options.text({"--lab", "NAME", "Boot your work on this lab"}, lab_);
    options.repeated({"--with", "FILE", "Build this C or C++ file in, checked; may be repeated"},
                     with_);
    options.repeated({"--checked", "GLOB", "Check these files of the kernel too: 'kernel/mm/*'"},
                     checked_);
    options.flag("--unchecked", "Check no file, for timing", unchecked_);
}

void KernelChoice::add_inputs(trace::FileUses& files) const {
    for (const std::string& file : with_)
        files.reads("--with", file);
    const Build own = locate_own_build();
    files.reads("Darter's image", own.image());
    for (const std::string& arch : ARCHES) {
        files.reads("Darter's kernel", own.kernel(arch));
        files.reads("Darter's image", own.replay_image(arch));
    }
}

Build KernelChoice::build(const std::string& arch, bool in_real_time) {
    if (!is_custom())
        return own_build();
    BuildRequest request{arch};
    Arguments flags;
    if (!lab_.empty()) {
        const labs::AnswerName name{lab_};
        request = labs::request_for(*name.lab, name.read(), arch);
        flags = {"--lab", name.text()};
    }
    request.with = with_;
    request.checked = checked_;
    request.unchecked = unchecked_;
    request.needs_checker = needs_checker_;
    request.in_real_time = in_real_time;
    custom_ = std::make_shared<CustomKernel>(request);
    if (!custom_->warnings().empty())
        fmt::print(stderr, "{}\n", custom_->warnings());

    for (const std::string& file : with_)
        flags += {"--with", file.starts_with('-') ? "./" + file : file};
    for (const std::string& glob : checked_)
        flags += {"--checked", glob};
    if (unchecked_)
        flags.emplace_back("--unchecked");
    Build build = custom_->build();
    build.flags = flags;
    return build;
}

void KernelChoice::require_lab_for(const std::string& commands, const Build& build,
                                   const std::string& arch) const {
    for (std::string command : split_text(commands, ';')) {
        std::erase_if(command, [](char letter) { return letter == '"' || letter == '\''; });
        const Arguments words = split_text(command, ' ');
        if (words.size() < 2 || words[0] != "run" || has_workload(build.kernel(arch), words[1]))
            continue;
        for (const labs::Lab& lab : labs::all_labs()) {
            if (defines_workload(lab, words[1]))
                throw std::runtime_error{fmt::format(
                    "the workload {0} is in the kernel of lab {1} only: {2} --lab {3}", words[1],
                    lab.number, lab_.empty() ? "add" : "in place of --lab " + lab_ + ", give",
                    lab.name)};
        }
    }
}

std::vector<std::string> KernelChoice::workloads() const {
    return custom_ ? custom_->workloads() : Arguments{};
}

std::vector<std::string> KernelChoice::programs() const {
    return custom_ ? custom_->programs() : Arguments{};
}

std::vector<std::string> KernelChoice::default_commands() const {
    // The kernel's shell has both kinds of quotes, and no backslash.
    const auto word = [](const std::string& text) {
        return text.find('\'') == std::string::npos ? shell_quoted(text) : '"' + text + '"';
    };
    Arguments commands;
    for (const std::string& workload : workloads())
        commands.push_back("run " + word(workload));
    for (const std::string& program : programs())
        commands.push_back("exec " + word(program));
    if (commands.empty())
        throw std::runtime_error{
            std::string{has_own_files() ? "the --with files define no WORKLOAD and no main, so "
                                        : ""} +
            "there is nothing to run: give the commands with -c"};
    return commands;
}

void remember_kernel(const Build& build, const std::string& arch, trace::Keep keep) {
    try {
        for (const std::string& id : trace::keep_kernel(build.kernel(arch), keep))
            fmt::print(stderr, "darter: dropped the old kernel {} from {}\n", id,
                       trace::kernel_store_folder());
    } catch (const trace::Error& error) {
        fmt::print(stderr, "darter: {}; after a rebuild, captures of this kernel will need -N\n",
                   error.what());
    }
}

} // namespace darter
