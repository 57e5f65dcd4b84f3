#include "host-tools/darter/machine/qemu.h"

#include "host-tools/darter/machine/firmware.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <map>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <unistd.h>

namespace darter {
namespace {

constexpr int SERIAL_BUFFER_BYTES = 1 << 20;
constexpr uint64_t LEAST_UEFI_MEMORY_MIB = 128; // with less, OVMF may hang without a word
constexpr uint64_t FLAGS_INTERRUPTS_ON = 1 << 9;

std::string qemu_program(const std::string& arch) {
    std::string program = "qemu-system-" + arch;
    if (!find_program(program))
        throw std::runtime_error{program + " is missing: install the package qemu-system-x86"};
    return program;
}

// An older one starts, and then fails in ways that point elsewhere. Each is asked only once.
void require_recent_qemu(const std::string& arch) {
    static std::mutex lock;
    static std::map<std::string, std::string> versions;
    const std::lock_guard guard{lock};
    if (!versions.contains(arch))
        versions[arch] = qemu_version(arch);
    const std::string& version = versions[arch];
    if (unsigned major = 0; std::istringstream{version} >> major && major < OLDEST_QEMU)
        throw std::runtime_error{
            fmt::format("{} is version {}, which is too old: Darter needs {}.0 "
                        "or later. Install a newer qemu-system-x86",
                        qemu_program(arch), version, OLDEST_QEMU)};
}

// The hexadecimal number after `label`.
uint64_t field(const std::string& line, const std::string& label) {
    return std::stoull(line.substr(line.find(label) + label.size()), nullptr, 16);
}

Arguments medium_arguments(const BootMedium& medium) {
    if (medium.kind == BootMedium::Kind::stick)
        return {
            "-drive",  "if=none,id=stick,format=raw,file.locking=off,file=" + medium.file.path(),
            "-device", "qemu-xhci",
            "-device", "usb-storage,drive=stick,bootindex=0"};
    // Without a PIT, GRUB skips timing itself against one, which would take seconds.
    // The guest's clock counts its instructions, one a nanosecond, and skips the time that it
    // idles.
    return {"-machine", "pit=off",
            "-icount",  "shift=0,sleep=off",
            "-rtc",     "base=2024-01-01,clock=vm",
            "-fw_cfg",  "name=floppyimg/darter,file=" + medium.file.path(),
            "-boot",    "a"};
}

} // namespace

std::string qemu_version(const std::string& arch) {
    return program_version(qemu_program(arch));
}

Qemu::Qemu(const Hardware& hardware, const BootMedium& medium) {
    require_recent_qemu(hardware.arch);
    Arguments command{qemu_program(hardware.arch), "-nodefaults", "-no-user-config", "-S"};
    command += {"-accel", "tcg", "-nic", "none", "-display", "none", "-no-reboot", "-no-shutdown"};
    command += {"-smp", std::to_string(hardware.cpus), "-m", std::to_string(hardware.memory_mib)};
    command += {"-chardev", "stdio,id=com1,signal=off", "-serial", "chardev:com1"};
    command += medium_arguments(medium);
    command += firmware_arguments(hardware);
    command += qmp_.qemu_arguments();
    if (!hardware.gdb_socket.empty()) {
        command += {"-chardev",
                    "socket,id=gdb,server=on,wait=off,path=" + qemu_quoted(hardware.gdb_socket)};
        command += {"-gdb", "chardev:gdb"};
    }
    command += hardware.more_arguments;

    fcntl(from_guest_.writer.get(), F_SETPIPE_SZ, SERIAL_BUFFER_BYTES);
    fcntl(to_guest_.writer.get(), F_SETFL, O_NONBLOCK);
    std::vector<int> inherited = hardware.inherited;
    inherited.insert(inherited.end(), {qmp_.qemu_end(), medium.file.get(), uefi_variables_.get()});
    process_.emplace(command, ChildOptions{to_guest_.reader.get(), from_guest_.writer.get(),
                                           errors_.get(), inherited});
    try {
        qmp_.connect();
        // QEMU has made the pipe non-blocking, and would show a full one to the guest as a busy
        // UART. A replay must not depend on how fast we read, so let QEMU wait instead.
        if (medium.kind != BootMedium::Kind::stick)
            fcntl(from_guest_.writer.get(), F_SETFL, 0);
        from_guest_.writer.close();
        if (hardware.gdb_socket.empty() && medium.kind != BootMedium::Kind::search)
            qmp_.execute("cont");
    } catch (const std::runtime_error& error) {
        throw std::runtime_error{fmt::format("{}\n{}", error.what(), complaints())};
    }
}

Arguments Qemu::firmware_arguments(const Hardware& hardware) {
    if (hardware.firmware == "bios")
        return {"-machine", "pc"};
    if (hardware.memory_mib < LEAST_UEFI_MEMORY_MIB)
        throw std::runtime_error{fmt::format("UEFI needs at least {} MiB", LEAST_UEFI_MEMORY_MIB)};
    const std::optional<UefiFirmware> uefi = find_uefi_firmware(hardware.arch);
    if (!uefi)
        throw std::runtime_error{"the UEFI firmware is missing: install the package " +
                                 uefi_package(hardware.arch)};
    write_file(uefi_variables_.path(), read_file(uefi->variables));
    // Without a screen GRUB complains, and the firmware's menu would wait for a key.
    return {"-machine", "q35",
            "-vga",     "std",
            "-boot",    "menu=on,splash-time=0",
            "-drive",   "if=pflash,format=raw,readonly=on,file=" + uefi->code,
            "-drive",   "if=pflash,format=raw,file.locking=off,file=" + uefi_variables_.path()};
}

void Qemu::type(std::string_view keys) {
    if (write(to_guest_.writer.get(), keys.data(), keys.size()) < 0 && errno != EAGAIN)
        throw_errno("cannot write to QEMU");
}

// Each CPU has a line such as "RIP=ffffffff80104a2b RFL=00000046 [---Z-P-] CPL=0 ... HLT=1".
std::vector<CpuState> Qemu::cpu_states() {
    std::vector<CpuState> states;
    std::istringstream lines{qmp_.monitor("info registers -a")};
    for (std::string line; std::getline(lines, line);)
        if (line.starts_with("RIP=") || line.starts_with("EIP="))
            states.push_back({field(line, "IP="), field(line, "HLT=") != 0,
                              (field(line, "FL=") & FLAGS_INTERRUPTS_ON) != 0});
    return states;
}

Clock::duration Qemu::cpu_time() const {
    clockid_t clock = 0;
    timespec used{};
    if (clock_getcpuclockid(process_->id(), &clock) == 0)
        clock_gettime(clock, &used);
    return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

std::string Qemu::complaints() const {
    std::string text = read_file(errors_.path());
    text.erase(text.find_last_not_of('\n') + 1);
    return text;
}

} // namespace darter
