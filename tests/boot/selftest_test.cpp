// `selftest` on a sound machine, and on broken ones. matrix_test.cpp runs it on every kind of PC.

#include "tests/boot/machines.h"
#include "tests/boot/stick.h"

#include <gmock/gmock.h>

namespace {

using namespace support;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// Returns the lines that say FAILED, without the last, which only counts them.
std::string faults_of(const Arguments& machine) {
    Qemu qemu{"x86_64", machine + SERIAL_PORT + Arguments{"-machine", "i8042=off"}};
    EXPECT_TRUE(qemu.serial().expect(" failed, ")) << qemu.serial().output();
    EXPECT_THAT(qemu.serial().output(), HasSubstr("selftest: FAILED"));
    std::string faults;
    for (const std::string& line : lines_of(qemu.serial().output())) {
        if (contains(line, " FAILED "))
            faults += line;
    }
    return faults;
}

TEST(Selftest, SavesAReportWithTheTablesAndNoSecret) {
    const Stick stick;
    const TemporaryFolder folder;
    write_file(folder / "licence", "SECRET-LICENCE-KEY");
    Arguments machine = stick.machine();
    for (std::string& argument : machine)
        argument += argument.starts_with("usb-storage") ? ",serial=SECRET-STICK" : "";
    Qemu qemu{"x86_64", machine + SERIAL_PORT +
                            Arguments{"-acpitable", "sig=MSDM,data=" + folder / "licence",
                                      "-smbios", "type=1,serial=SECRET-BOARD"}};
    ASSERT_TRUE(qemu.serial().expect("safe mode"));
    qemu.serial().send("r");
    ASSERT_TRUE(qemu.serial().expect("press a key")) << qemu.serial().output();
    qemu.type("x");
    ASSERT_TRUE(qemu.serial().expect("selftest: passed: 6 ok")) << qemu.serial().output();
    qemu.qmp().execute("quit");
    qemu.serial().finish();

    stick.expect_clean();
    EXPECT_THAT(stick.mtool("mdir", {"-b", "::"}).out, Not(HasSubstr("TMP")));
    const std::string report = stick.file("SELFTEST000.TXT");
    EXPECT_THAT(report, ContainsRegex("CPUs +ok +2 of 2.*\nstick +ok .*== dmesg.*Darter on x86_64"
                                      ".*== devices.*xHCI at.*== machine\ncpu: QEMU"));
    EXPECT_THAT(report, HasSubstr("APIC @ 0x0000000000000000\n    0000: 41 50 49 43"));
    for (const char* secret : {"SECRET", "53 45 43 52", "MSDM"})
        EXPECT_THAT(report, Not(HasSubstr(secret)));
}

TEST(BrokenMachine, HasAStickThatCannotBeWritten) {
    ONLY_IN_FULL_TESTS();
    const Stick stick{"x86_64", "selftest"};
    EXPECT_THAT(faults_of(machines::failing_stick(stick.image, "write_aio")),
                testing::MatchesRegex("stick +FAILED +it cannot be written: the device failed\r?"));
}

// Its CPUs' time leaps ahead while they are idle, and the RTC keeps the host's.
TEST(BrokenMachine, HasAClockThatRunsFast) {
    const Stick stick{"x86_64", "selftest"};
    EXPECT_THAT(faults_of(hard_disk(stick.image) +
                          Arguments{"-icount", "shift=0,sleep=off", "-rtc", "clock=host"}),
                testing::MatchesRegex("clocks +FAILED [^F]*"));
}

// QEMU can break neither of these parts, so the kernel's way to each is cut.
TEST(BrokenMachine, HasATimerThatWakesNobody) {
    const Stick stick{"x86_64", "selftest"};
    machines::overwrite_function(stick.image, "_ZN4arch9timer_armE8DurationNS_6VectorE", "\xc3");
    EXPECT_THAT(faults_of(hard_disk(stick.image)),
                testing::MatchesRegex("timer +FAILED +it does not wake CPU 0 from HLT[^F]*"));
}

TEST(BrokenMachine, HasACpuThatDoesNotStart) {
    ONLY_IN_FULL_TESTS();
    const Stick stick{"x86_64", "selftest"};
    machines::overwrite_function(
        stick.image, "_ZN4arch23local_apic_send_startupENS_6ApicIdE7AddressI11PhysicalTagmE",
        "\xc3");
    EXPECT_THAT(faults_of(hard_disk(stick.image) + Arguments{"-smp", "2"}),
                testing::MatchesRegex("CPUs +FAILED +only 1 of 2 started\r?"));
}

} // namespace
