#include "host-tools/darter/commands/run/debugger.h"

#include "host-tools/darter/system/descriptor.h"
#include "host-tools/trace/elf_file.h"
#include "host-tools/trace/kernel_image.h"

#include <csignal>
#include <filesystem>
#include <fmt/core.h>

namespace darter {
namespace {

std::atomic<bool> was_interrupted;

} // namespace

const std::atomic<bool>& DebuggerFiles::interrupted() {
    return was_interrupted;
}

DebuggerFiles::DebuggerFiles(const BootRequest& request) {
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
        std::signal(number, [](int) { was_interrupted = true; });
    // A copy, so that a rebuild cannot change the symbols under a kernel that is running.
    write_file(folder_ / "kernel.elf", read_file(request.build.kernel(request.hardware.arch)));
    std::string script = fmt::format("file \"{}\"\n", folder_ / "kernel.elf");
    const trace::ElfFile kernel{folder_ / "kernel.elf"};
    for (const trace::ElfFile::Section& section : kernel.sections()) {
        if (!section.name.starts_with(trace::PROGRAM_SECTIONS))
            continue;
        const std::string path = folder_ / std::string{section.name};
        write_file(path, std::string{section.bytes});
        script += fmt::format("with confirm off -- add-symbol-file \"{}\"\n", path);
    }
    // At reset the code is not in memory yet. Unless gdb reads it from the file, it cannot find the
    // end of a prologue, stops before the frame exists, and shows wrong arguments.
    script += "set trust-readonly-sections on\n";
    // Our own build, since the kernel's may be a packed replay's.
    const Build own = locate_own_build();
    write_file(folder_ / "darter_gdb.py", read_file(own.folder + "/darter_gdb.py"));
    script += fmt::format("source {}\n", folder_ / "darter_gdb.py");
    // The files of --with, and of an installed copy's labs, are named from the user's folder.
    script += fmt::format("directory \"{}\" \"{}\"\n", std::filesystem::current_path().string(),
                          own.tree());
    script += fmt::format("target remote {}\n", socket());
    // QEMU does not resume exactly as it stopped, so a replay's first stop is left to the user.
    script +=
        request.seed
            ? "echo The replay is exact up to its first stop: set a breakpoint, then continue.\\n\n"
            : "tbreak kernel_main\ncontinue\n";
    write_file(folder_ / "gdbinit", script);
}

std::string DebuggerFiles::command() const {
    return fmt::format("{} -q -x '{}'", DEBUGGER, folder_ / "gdbinit");
}

} // namespace darter
