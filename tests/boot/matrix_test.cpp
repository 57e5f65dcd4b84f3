// One unchanged build/darter.iso, through its menu to the trace, on every kind of PC that QEMU can
// be. Then the same kernels on Bochs.
//
// COVERING has each firmware, chipset and medium, and nearly each oddity. DARTER_FULL_TESTS=1 adds
// every combination of kernel, firmware, chipset and medium, and every oddity with both kernels.

#include "host-tools/darter/machine/qemu.h"
#include "tests/boot/machines.h"

#include <algorithm>
#include <ostream>

namespace {

using namespace support;

struct Machine {
    std::string arch;
    std::string firmware; // bios, uefi64 or uefi32
    std::string chipset;  // pc or q35
    std::string medium;   // cd, ehci or xhci
    std::string cpu;
    std::vector<std::string> oddities{};

    bool has(const std::string& oddity) const {
        return std::count(oddities.begin(), oddities.end(), oddity) != 0;
    }

    std::string name() const {
        std::string text = arch + "_" + firmware + "_" + chipset + "_" + medium + "_" + cpu;
        for (const std::string& oddity : oddities)
            text += "_" + oddity;
        return text;
    }
};

std::ostream& operator<<(std::ostream& stream, const Machine& machine) {
    return stream << machine.name();
}

struct Oddity {
    Arguments arguments;
    unsigned cpus = 1;
};

const std::map<std::string, Oddity> ODDITIES = {
    {"3cpus", {{"-smp", "3"}, 3}},
    {"16cpus", {{"-smp", "16"}, 16}},
    {"2x3cores", {{"-smp", "6,sockets=2,cores=3"}, 6}}, // APIC ids 0 1 2 4 5 6
    {"emptysockets", {{"-smp", "2,maxcpus=8"}, 2}},     // disabled entries in the MADT
    {"64mib", {{"-m", "64"}}},
    {"6gib", {{"-m", "6G"}}},
    {"nopit", {{"-machine", "pit=off"}}},
    {"nohpet", {{"-machine", "hpet=off"}}},
    {"nops2", {{"-machine", "i8042=off"}}},
    {"noacpi", {{"-machine", "acpi=off,hpet=off"}}}, // leaves only the PIT to calibrate against
    {"dirty", {{"-m", "128", "-machine", "memory-backend=dirty"}}},
};

const Machine COVERING[] = {
    {"i386", "bios", "pc", "cd", "pentium3", {"64mib", "noacpi"}},
    {"x86_64", "bios", "q35", "ehci", "EPYC", {"2x3cores", "nohpet", "nops2", "dirty"}},
    {"x86_64", "bios", "pc", "xhci", "Haswell", {"16cpus", "nopit", "6gib"}},
    {"x86_64", "uefi64", "pc", "cd", "Nehalem", {"3cpus"}},
    {"i386", "uefi32", "q35", "xhci", "coreduo"},
};

void add_combinations(const std::string& arch, std::vector<Machine>& all) {
    const std::pair<const char*, const char*> boards[] = {
        {"bios", "pc"}, {"bios", "q35"}, {"uefi64", "pc"}, {"uefi64", "q35"}, {"uefi32", "q35"}};
    for (const auto& [firmware, chipset] : boards) {
        for (const char* medium : {"cd", "ehci", "xhci"})
            all.push_back(
                {arch, firmware, chipset, medium, all.size() % 2 == 0 ? "Penryn" : "phenom"});
    }
}

void add_oddities(const std::string& arch, std::vector<Machine>& all) {
    for (const auto& [oddity, unused] : ODDITIES) {
        all.push_back(
            {arch, "bios", "pc", "cd", arch == "i386" ? "pentium3" : "core2duo", {oddity}});
        if (oddity != "64mib" && oddity != "noacpi") // OVMF needs more, and q35 always has ACPI
            all.push_back({arch, "uefi64", "q35", "xhci", "EPYC", {oddity}});
    }
}

std::vector<Machine> chosen_machines() {
    std::vector<Machine> all{std::begin(COVERING), std::end(COVERING)};
    if (!full_tests())
        return all;
    for (const char* arch : {"i386", "x86_64"}) {
        add_combinations(arch, all);
        add_oddities(arch, all);
    }
    all.push_back({"i386", "bios", "pc", "cd", "athlon"});
    return all;
}

Arguments medium_arguments(const std::string& medium) {
    const std::string image = build_path("darter.iso");
    const std::string drive = "if=none,id=medium,format=raw,file=" + darter::qemu_quoted(image);
    if (medium == "cd")
        return {"-drive", drive + ",media=cdrom", "-device", "ide-cd,drive=medium,bootindex=0"};
    if (medium == "ehci")
        return {"-drive",  drive + ",snapshot=on",
                "-device", "usb-ehci",
                "-device", "usb-storage,drive=medium,bootindex=0"};
    return usb_stick(image);
}

Arguments arguments_for(const Machine& machine, const TemporaryFolder& folder) {
    Arguments arguments = {"-machine", machine.chipset, "-cpu",    machine.cpu + ",check=off",
                           "-vga",     "std",           "-serial", "stdio"};
    if (machine.firmware != "bios")
        arguments =
            arguments + (machine.firmware == "uefi64" ? machines::uefi64() : machines::uefi32());
    for (const std::string& oddity : machine.oddities)
        arguments = arguments + ODDITIES.at(oddity).arguments;
    if (machine.has("dirty")) {
        write_file(folder / "ram", std::string(size_t{128} << 20, '\xaa'));
        arguments =
            arguments + Arguments{"-object", "memory-backend-file,id=dirty,size=128M,mem-path=" +
                                                 darter::qemu_quoted(folder / "ram")};
    }
    return arguments + medium_arguments(machine.medium);
}

std::string expected_banner(const Machine& machine) {
    unsigned cpus = 1;
    for (const std::string& oddity : machine.oddities)
        cpus = std::max(cpus, ODDITIES.at(oddity).cpus);
    return "Darter on " + machine.arch + ": " + std::to_string(cpus) + " CPU";
}

class Matrix : public testing::TestWithParam<Machine> {};

TEST_P(Matrix, BootsToTheTrace) {
    const Machine& machine = GetParam();
    const TemporaryFolder folder;
    Qemu qemu{"x86_64", arguments_for(machine, folder)};
    Session& serial = qemu.serial();

    // GRUB picks the kernel by the CPU. On a 64-bit CPU the other one has an entry of its own.
    ASSERT_TRUE(serial.expect("safe mode")) << serial.output();
    const bool picked = contains(serial.output(), "Darter (" + machine.arch + "): shell");
    EXPECT_TRUE(picked || machine.arch == "i386");
    serial.send(picked ? "d" : "3");

    ASSERT_TRUE(serial.expect(expected_banner(machine))) << serial.output();
    const size_t banner = serial.output().rfind("Darter on");
    ASSERT_TRUE(serial.expect("darter> ")) << serial.output();
    if (machine.has("6gib") && machine.arch == "x86_64")
        EXPECT_GT(std::stoi(serial.output().substr(serial.output().find(", ", banner) + 2)), 5800);
    EXPECT_EQ(contains(serial.output(), "ps2: no keyboard controller"), machine.has("nops2"));

    if (full_tests() || machine.medium == "xhci") {
        qemu.type(machine.has("nops2") ? "" : " ");
        serial.send("selftest\r");
        ASSERT_TRUE(serial.expect(" failed, ")) << serial.output();
        const int untested = (machine.has("nops2") ? 1 : 0) + (machine.medium == "xhci" ? 0 : 1);
        EXPECT_TRUE(contains(serial.output(), "selftest: passed: " + std::to_string(6 - untested)))
            << serial.output();
    }
    serial.send(machine.has("noacpi") ? "reboot\r" : "poweroff\r");
    EXPECT_EQ(serial.finish(), 0);
    machines::expect_pmap_trace(machine.arch, serial.output());
}

INSTANTIATE_TEST_SUITE_P(, Matrix, testing::ValuesIn(chosen_machines()),
                         [](const auto& parameter) { return parameter.param.name(); });

using X2apic = OnBothArches;
DARTER_ON_BOTH_ARCHES(X2apic);

// SeaBIOS hands over in x2APIC mode if there is room for more than 255 CPUs.
TEST_P(X2apic, StartsACpuWhoseIdIsAbove255) {
    if (std::stoi(darter::qemu_version("x86_64")) < 9)
        GTEST_SKIP() << "QEMU emulates x2APIC from version 9";
    const TemporaryFolder folder;
    const std::string image = machines::image_with(
        folder, {"--arch", arch(), "-c", "run contend 9; run pmap 4; poweroff"});
    Qemu qemu{"x86_64",
              Arguments{"-machine", "q35", "-serial", "stdio"} +
                  Arguments{"-device", "intel-iommu,intremap=on,eim=on"} +
                  Arguments{"-cpu", "qemu64,+x2apic", "-smp", "2,maxcpus=288,sockets=288"} +
                  Arguments{"-device", "qemu64-x86_64-cpu,socket-id=280,core-id=0,thread-id=0"} +
                  usb_stick(image)};
    EXPECT_EQ(qemu.serial().finish(), 0);
    EXPECT_TRUE(contains(qemu.serial().output(), "contend: total 27")) << qemu.serial().output();
    machines::expect_pmap_trace(arch(), qemu.serial().output());
}

constexpr const char* BOCHS_32_BIT = "core_duo_t2400_yonah";
constexpr const char* BOCHS_64_BIT = "corei7_sandy_bridge_2600k";

// The command that boots the folder's image, from that folder. COM1 goes to the file "capture".
// Its terminal display is the one that needs no desktop and opens no network port. That shows only
// text, so the video card has no other modes, and the kernel falls back to VGA text.
Arguments bochs_in(const TemporaryFolder& folder, const std::string& model) {
    write_file(folder / "bochsrc", "cpu: count=2, ips=10000000, model=" + model + R"(
        megs: 64
        display_library: term
        vga: extension=none
        sound: driver=dummy
        romimage: file=/usr/share/bochs/BIOS-bochs-latest, options=fastboot
        vgaromimage: file=/usr/share/bochs/VGABIOS-lgpl-latest
        ata0-master: type=cdrom, path=darter.img, status=inserted
        boot: cdrom
        com1: enabled=1, mode=file, dev=capture
        log: log
        panic: action=fatal
)");
    write_file(folder / "debugger", "continue\n");
    return Arguments{"env", "-C", folder.path(), "TERM=vt100"} +
           Arguments{"bochs", "-q", "-f", "bochsrc", "-rc", "debugger"};
}

using Bochs = OnBothArches;
DARTER_ON_BOTH_ARCHES_IF_FULL(Bochs);

TEST_P(Bochs, BootsToTheTrace) {
    const TemporaryFolder folder;
    machines::image_with(folder, {"-c", "run pmap 4; poweroff"});
    const Result bochs = run(bochs_in(folder, arch() == "i386" ? BOCHS_32_BIT : BOCHS_64_BIT));
    ASSERT_TRUE(contains(bochs.out + bochs.err, "soft power off")) << bochs;
    const std::string capture = read_file(folder / "capture");
    EXPECT_TRUE(contains(capture, "Darter on " + arch() + ": 2 CPUs")) << capture;
    machines::expect_pmap_trace(arch(), capture);
}

// Bochs, unlike QEMU, sends only as many bits of each byte as the port is set for.
TEST(BochsPort, CarriesTheRefusalOfACpuThoughNothingHasSetItUp) {
    ONLY_IN_FULL_TESTS();
    const TemporaryFolder folder;
    machines::image_with(folder, {"--arch", "x86_64", "-c", "poweroff"});
    write_file(folder / "capture", "");
    const darter::Child bochs{bochs_in(folder, BOCHS_32_BIT), {}};
    EXPECT_TRUE(eventually([&] { return contains(read_file(folder / "capture"), "\n"); }));
    EXPECT_TRUE(contains(read_file(folder / "capture"), "this CPU is not 64-bit"));
}

} // namespace
