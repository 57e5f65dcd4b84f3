// One QEMU, booting a private copy of the image as a USB stick. It is reached only through
// descriptors that have no name, so any number can run at once, and it dies with this object.
#pragma once

#include "host-tools/darter/machine/image.h"
#include "host-tools/darter/system/child.h"
#include "host-tools/darter/system/qmp.h"

namespace darter {

constexpr unsigned OLDEST_QEMU = 6; // its major version

constexpr uint64_t MOST_MEMORY_MIB = 1 << 20;

struct Hardware {
    std::string arch = "x86_64";
    uint64_t cpus = 4;
    uint64_t memory_mib = 512;
    std::string firmware = "bios";
    // If set, the machine waits at reset for gdb to connect to this Unix socket.
    std::string gdb_socket{};
    Arguments more_arguments{};
    std::vector<int> inherited{}; // descriptors that those name
};

struct CpuState {
    uint64_t instruction_pointer = 0;
    bool halted = false;
    bool interrupts_on = false;
};

// What the machine starts from.
struct BootMedium {
    enum class Kind : uint8_t {
        stick,
        replay, // a replay image, which also makes the machine deterministic
        search, // the same, but the machine waits at reset for the command `cont`
    };

    const Descriptor& file;
    Kind kind = Kind::stick;
};

// Such as "7.2.22".
std::string qemu_version(const std::string& arch);

class Qemu {
public:
    // Throws, with QEMU's own words, if it does not start. A guest that powers off or resets is
    // paused, so that it can still be examined: see Qmp::take_shutdown_reason().
    Qemu(const Hardware& hardware, const BootMedium& medium);

    int serial_output() const { return from_guest_.reader.get(); }
    // Keys that the guest has left no room for are dropped.
    void type(std::string_view keys);

    pid_t id() const { return process_->id(); }
    Qmp& qmp() { return qmp_; }
    std::vector<CpuState> cpu_states();
    // How much of the host's QEMU has used. Unlike the clock, that does not depend on its load.
    Clock::duration cpu_time() const;
    // What QEMU has written to its standard error.
    std::string complaints() const;

private:
    Arguments firmware_arguments(const Hardware& hardware);

    Pipe to_guest_ = make_pipe();
    Pipe from_guest_ = make_pipe();
    Descriptor errors_ = make_memory_file();
    Descriptor uefi_variables_ = make_memory_file();
    Qmp qmp_;
    std::optional<Child> process_;
};

} // namespace darter
