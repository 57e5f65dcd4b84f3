// An image to boot from as a USB stick, and what mtools and fsck.fat then find on it.
#pragma once

#include "tests/support/boot.h"
#include "tests/support/qemu.h"

#include <sstream>

namespace support {

inline const Arguments SERIAL_PORT{"-serial", "stdio"};

class Stick {
public:
    Stick(const std::string& arch, const std::string& commands)
        : image{make_image(folder_ / "stick.img", arch, commands)} {}

    // With GRUB's menu.
    Stick() : image{folder_ / "stick.img"} {
        write_file(image, read_file(build_path("darter.iso")));
    }

    Arguments machine() const {
        return usb_stick(image, false) + Arguments{"-vga", "std", "-smp", "2"};
    }

    Result mtool(const std::string& tool, const Arguments& arguments) const {
        return run(Arguments{tool, "-i", volume_of(image)} + arguments);
    }

    std::string file(const std::string& name) const { return mtool("mtype", {"::" + name}).out; }

    void add_file(const std::string& name, const std::string& contents) const {
        write_file(folder_ / "added", contents);
        ASSERT_EQ(mtool("mcopy", {folder_ / "added", "::" + name}).status, 0);
    }

    // With no -N, so that ktrdump has to find the kernel beside the trace.
    Trace trace(const std::string& name, const Arguments& flags = {}) const {
        const TemporaryFolder copy;
        const Result copied = mtool("mcopy", {"::*.KTR", "::*.elf", copy.path()});
        EXPECT_EQ(copied.status, 0) << copied;
        return parse_trace(run_ktrdump(flags + Arguments{"--format", "json", copy / name},
                                       {.environment = {"XDG_DATA_HOME=" + copy.path()}}));
    }

    // As the folder of a mounted stick.
    Trace newest_trace() const {
        const TemporaryFolder copy;
        EXPECT_EQ(mtool("mcopy", {"-m", "::*.KTR", "::*.elf", copy.path()}).status, 0);
        return parse_trace(run_ktrdump({"--format", "json", copy.path()},
                                       {.environment = {"XDG_DATA_HOME=" + copy.path()}}));
    }

    void expect_clean() const {
        write_file(folder_ / "volume", read_volume(image));
        const Result result = run({"/sbin/fsck.fat", "-n", folder_ / "volume"});
        EXPECT_EQ(result.status, 0) << result;
    }

private:
    TemporaryFolder folder_;

public:
    const std::string image;
};

// The number of events in the table of `ktr stats`, by column, over all CPUs.
struct Stats {
    uint64_t logged = 0, sent = 0, lost = 0;
};

inline Stats last_stats(const std::string& console) {
    Stats total;
    for (const std::string& line : lines_of(console.substr(console.rfind("logged")))) {
        std::istringstream words{line};
        uint64_t cpu = 0;
        if (Stats row; words >> cpu >> row.logged >> row.sent >> row.lost)
            total = {total.logged + row.logged, total.sent + row.sent, total.lost + row.lost};
    }
    return total;
}

} // namespace support
