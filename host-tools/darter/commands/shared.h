// What the subcommands that boot or ship a kernel have in common.
#pragma once

#include "host-tools/darter/command.h"
#include "host-tools/darter/machine/build.h"
#include "host-tools/darter/machine/qemu.h"
#include "host-tools/trace/file_uses.h"
#include "host-tools/trace/kernel_store.h"

namespace darter {

class CustomKernel;

// --arch, --cpus, --mem and --firmware.
void declare_hardware(Options& options, Hardware& hardware);
void declare_boot_options(Options& options, std::vector<std::string>& boot_options);

// --lab, --with, --checked and --unchecked, which boot a kernel of its own in place of the usual.
class KernelChoice {
public:
    void declare(Options& options);
    // The explorer is a part of the checker, so it needs a custom kernel even if no file is
    // checked.
    void need_checker() { needs_checker_ = true; }
    bool is_custom() const {
        return !lab_.empty() || !with_.empty() || !checked_.empty() || needs_checker_;
    }
    bool has_own_files() const { return !with_.empty(); }
    // --with and --unchecked: the user wants to see how long the code really takes.
    bool is_for_timing() const { return has_own_files() && unchecked_ && lab_.empty(); }

    // The user's files, and the kernels and image that a run boots.
    void add_inputs(trace::FileUses& files) const;

    // A custom kernel is built now, and lasts as long as this object. It has only the replay
    // image, or if it is to run in real time, only darter.iso.
    Build build(const std::string& arch, bool in_real_time = false);

    // Throws if the commands run a lab's workload that this build lacks, and names the flag.
    void require_lab_for(const std::string& commands, const Build& build,
                         const std::string& arch) const;

    // These three are for after build(). The workloads are those of the --with files, or with no
    // such file, of the lab. The programs are those of the --with files, such as "/bin/bank".
    std::vector<std::string> workloads() const;
    std::vector<std::string> programs() const;
    // A command for the kernel's shell that runs each. Throws if there is none.
    std::vector<std::string> default_commands() const;

private:
    std::string lab_;
    std::vector<std::string> with_;
    std::vector<std::string> checked_;
    bool unchecked_ = false;
    bool needs_checker_ = false;
    std::shared_ptr<const CustomKernel> custom_;
};

// Puts the kernel where ktrdump will find it after a rebuild. Failing to is only a warning.
void remember_kernel(const Build& build, const std::string& arch, trace::Keep keep);

} // namespace darter
