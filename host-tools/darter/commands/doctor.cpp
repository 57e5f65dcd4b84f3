// darter doctor: one line for each thing that Darter needs, and the package that mends a bad one.

#include "host-tools/darter/command.h"
#include "host-tools/darter/machine/build.h"
#include "host-tools/darter/machine/firmware.h"
#include "host-tools/darter/machine/qemu.h"
#include "host-tools/darter/system/child.h"
#include "host-tools/darter/system/descriptor.h"

#include <cstdio>
#include <fmt/core.h>
#include <unistd.h>

namespace darter {
namespace {

// Running includes --lab and --with, which compile a kernel and make its image.
enum class Need { to_run, to_build, optional };

struct Version {
    unsigned major = 0;
    unsigned minor = 0;

    bool reaches(Version least) const {
        return std::pair{major, minor} >= std::pair{least.major, least.minor};
    }
};

struct Tool {
    const char* program;
    const char* package;
    Version least;
    Need need;
};

constexpr Tool TOOLS[] = {
    {"qemu-system-x86_64", "qemu-system-x86", {OLDEST_QEMU, 0}, Need::to_run},
    {"qemu-system-i386", "qemu-system-x86", {OLDEST_QEMU, 0}, Need::to_run},
    {"clang++", "clang", {14, 0}, Need::to_run},
    {"ld.lld", "lld", {14, 0}, Need::to_run},
    {"nasm", "nasm", {2, 14}, Need::to_run},
    {"ninja", "ninja-build", {1, 10}, Need::to_run},
    {"patch", "patch", {2, 7}, Need::to_run},
    {"cmake", "cmake", {3, 22}, Need::to_build},
    {"x86_64-linux-gnu-objcopy", "binutils-x86-64-linux-gnu", {2, 30}, Need::to_run},
    {"grub-mkimage", "grub-common", {2, 6}, Need::to_build},
    {"xorriso", "xorriso", {1, 5}, Need::to_run},
    {"mformat", "mtools", {4, 0}, Need::to_run},
    {DEBUGGER, DEBUGGER, {9, 0}, Need::optional},
};

std::optional<Version> version_of(const std::string& program) {
    Version version;
    const std::string text = program_version(program);
    if (std::sscanf(text.c_str(), "%u.%u", &version.major, &version.minor) != 2)
        return std::nullopt;
    return version;
}

class DoctorCommand : public Command {
public:
    void declare(Options& /*options*/) override {}

    int run() override {
        const Build build = locate_own_build();
        for (const Tool& tool : TOOLS)
            if (tool.need != Need::to_build || !build.is_installed())
                check_tool(tool);
        if (!build.is_installed())
            check_grub();
        for (const std::string& arch : ARCHES) {
            const std::optional<UefiFirmware> uefi = find_uefi_firmware(arch);
            if (uefi)
                pass("UEFI for " + arch, uefi->code);
            else
                fail("UEFI for " + arch, "missing: install " + uefi_package(arch), Need::optional);
            check_file(arch + " kernel", build.kernel(arch), "run ./darter build");
        }
        check_file("image", build.image(), "run ./darter build");

        fmt::print("{}\n", problems_ == 0 ? "Darter has all that it needs."
                                          : "Mend the lines that say PROBLEM.");
        return problems_ == 0 ? EXIT_CLEAN : EXIT_USAGE;
    }

private:
    static void pass(const std::string& what, const std::string& detail) {
        fmt::print("ok       {:26} {}\n", what, detail);
    }

    void fail(const std::string& what, const std::string& detail, Need need) {
        fmt::print("{:8} {:26} {}\n", need == Need::optional ? "optional" : "PROBLEM", what,
                   detail);
        problems_ += need == Need::optional ? 0 : 1;
    }

    void check_tool(const Tool& tool) {
        if (!find_program(tool.program))
            return fail(tool.program, fmt::format("missing: install {}", tool.package), tool.need);
        const std::optional<Version> version = version_of(tool.program);
        if (!version)
            return fail(tool.program, fmt::format("does not run: reinstall {}", tool.package),
                        tool.need);
        const std::string found = fmt::format("{}.{}", version->major, version->minor);
        if (version->reaches(tool.least))
            return pass(tool.program, found);
        fail(tool.program,
             fmt::format("{} is too old: install {} {}.{} or later", found, tool.package,
                         tool.least.major, tool.least.minor),
             tool.need);
    }

    void check_file(const std::string& what, const std::string& path, const std::string& remedy) {
        if (access(path.c_str(), R_OK) == 0)
            pass(what, path);
        else
            fail(what, fmt::format("{} is missing: {}", path, remedy), Need::to_run);
    }

    void check_grub() {
        for (const auto& [platform, package] : {std::pair{"i386-pc", "grub-pc-bin"},
                                                {"x86_64-efi", "grub-efi-amd64-bin"},
                                                {"i386-efi", "grub-efi-ia32-bin"}})
            check_file(fmt::format("GRUB for {}", platform),
                       fmt::format("{}/{}/kernel.img", DARTER_GRUB_DIR, platform),
                       fmt::format("install {}", package));
    }

    int problems_ = 0;
};

} // namespace

std::unique_ptr<Command> make_doctor_command() {
    return std::make_unique<DoctorCommand>();
}

} // namespace darter
