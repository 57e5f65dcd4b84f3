// The trace gets out of PCs that make it hard: a port with no cable, a stick that is late or will
// not flush, and firmware that leaves traps behind.

#include "tests/boot/machines.h"
#include "tests/boot/screen.h"
#include "tests/boot/stick.h"

namespace {

using namespace support;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Arguments NO_CABLE{"-serial", "null"};

void expect_whole_pmap_trace(const Trace& trace) {
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.lost, IsEmpty());
    EXPECT_EQ(trace.named("pmap_remove").size(), 4U);
}

using WayOut = OnBothArches;
DARTER_ON_BOTH_ARCHES_IF_FULL(WayOut);

TEST_P(WayOut, ANewFileHasWhatThePortHadAlreadyTakenAndNothingIsCountedTwice) {
    const Stick stick{arch(), "run pmap 4; ktr output disk; ktr output serial; ktr disable *; "
                              "ktr stats; poweroff"};
    Qemu qemu{arch(), stick.machine() + SERIAL_PORT};
    ASSERT_EQ(qemu.serial().finish(), 0);
    expect_whole_pmap_trace(stick.trace("TRACE000.KTR"));
    const Trace on_the_cable = machines::decode(arch(), qemu.serial().output());
    expect_whole_pmap_trace(on_the_cable);
    EXPECT_EQ(stick.trace("TRACE000.KTR").rows.size(), on_the_cable.rows.size());
    const Stats stats = last_stats(qemu.serial().output());
    EXPECT_EQ(stats.sent, stats.logged);
    EXPECT_EQ(stats.lost, 0U);
}

TEST_P(WayOut, APanicsLastEventsReachTheScreenThoughThereIsAPort) {
    const Stick stick{arch(), "run pmap 4; panic"};
    Qemu qemu{arch(), stick.machine() + SERIAL_PORT};
    ASSERT_TRUE(qemu.serial().expect("panic: "));
    ASSERT_TRUE(comes_on_screen(qemu, ContainsRegex("panic: .*caller1.* (tokens|zone|pmap)_")));
    qemu.qmp().execute("quit");
    qemu.serial().finish();
    EXPECT_THAT(qemu.serial().output(), Not(HasSubstr("caller1"))) << "the port has the frames";
}

TEST_P(WayOut, AStickThatCannotFlushStillGetsTheTrace) {
    const Stick stick{arch(), "ktr output disk; run pmap 4; poweroff"};
    Qemu qemu{arch(), machines::failing_stick(stick.image, "flush_to_disk") + SERIAL_PORT};
    ASSERT_EQ(qemu.serial().finish(), 0);
    EXPECT_THAT(qemu.serial().output(), HasSubstr("disk0: it cannot flush its cache"));
    stick.expect_clean();
    expect_whole_pmap_trace(stick.trace("TRACE000.KTR"));
}

// It boots as a hard disk, so that the kernel finds no stick until the test plugs it in.
Arguments with_stick_unplugged(const Stick& stick) {
    const std::string drive =
        "if=none,format=raw,file.locking=off,file=" + darter::qemu_quoted(stick.image);
    return {"-drive",  drive + ",id=boot",
            "-device", "ide-hd,drive=boot,bootindex=0",
            "-drive",  drive + ",id=stick",
            "-device", "qemu-xhci,id=xhci",
            "-serial", "stdio"};
}

TEST_P(WayOut, ALateStickIsAwaited) {
    const Stick stick{arch(), "ktr output disk; run pmap 4; poweroff"};
    Qemu qemu{arch(), with_stick_unplugged(stick)};
    ASSERT_TRUE(qemu.serial().expect("waiting up to 10 s for the stick")) << qemu.serial().output();
    ASSERT_EQ(qemu.qmp().monitor("device_add usb-storage,bus=xhci.0,drive=stick"), "");
    ASSERT_EQ(qemu.serial().finish(), 0);
    expect_whole_pmap_trace(stick.trace("TRACE000.KTR"));
}

TEST_P(WayOut, AnErrorStaysUntilAKeyIsPressed) {
    const Stick stick{arch(), "ktr output disk; run pmap 4; poweroff"};
    // With no controller, so that there is nothing to wait for.
    Qemu qemu{arch(), hard_disk(stick.image) + NO_CABLE + Arguments{"-vga", "std"}};
    ASSERT_TRUE(comes_on_screen(qemu, ContainsRegex("no USB disk has.*Press a key")));
    qemu.type(" ");
    EXPECT_EQ(qemu.serial().finish(), 0);
}

TEST(FailedCommand, HoldsUpThePowerOffOnlyIfNobodyCanHaveReadIt) {
    const Stick stick{"i386", "cat /nothing; poweroff"};
    EXPECT_EQ(Qemu("i386", hard_disk(stick.image) + SERIAL_PORT).serial().finish(), 0);
    Qemu qemu{"i386", hard_disk(stick.image) + Arguments{"-vga", "std"}};
    EXPECT_TRUE(comes_on_screen(qemu, ContainsRegex("/nothing.*Press a key")));
}

TEST_P(WayOut, ADisplayWithNoFramebufferIsLeftAlone) {
    const Stick stick{arch(), "run pmap 4; poweroff"};
    Qemu qemu{"x86_64", machines::uefi64() + usb_stick(stick.image) + SERIAL_PORT +
                            Arguments{"-machine", "q35", "-device", "virtio-gpu-pci"}};
    ASSERT_EQ(qemu.serial().finish(), 0);
    EXPECT_THAT(qemu.serial().output(), HasSubstr("display: the firmware gave no usable"));
    machines::expect_pmap_trace(arch(), qemu.serial().output());
}

// GRUB's command line stands in for the firmware: it turns translation on, with no tables.
void boot_behind_iommu(const std::string& arch, const std::string& device,
                       const std::string& turn_on) {
    const Stick stick;
    Qemu qemu{"x86_64",
              Arguments{"-machine", "q35", "-device", device} + stick.machine() + SERIAL_PORT};
    Session& serial = qemu.serial();
    ASSERT_TRUE(serial.expect("safe mode"));
    serial.send("c");
    for (const std::string& line : {"multiboot2 /boot/" + arch + "/kernel.elf volume=$volume",
                                    "write_dword " + turn_on, std::string{"boot"}}) {
        ASSERT_TRUE(serial.expect("grub> ")) << serial.output();
        serial.send(line + "\r");
    }
    ASSERT_TRUE(serial.expect("darter> ")) << serial.output();
    serial.send("ktr output disk; run pmap 4; poweroff\r");
    ASSERT_EQ(serial.finish(), 0);
    EXPECT_THAT(serial.output(), HasSubstr("iommu: the firmware left DMA protection on"));
    expect_whole_pmap_trace(stick.trace("TRACE000.KTR"));
}

TEST_P(WayOut, IntelsDmaRemappingIsTurnedOff) {
    boot_behind_iommu(arch(), "intel-iommu", "0xfed90018 0x80000000");
}

TEST_P(WayOut, AmdsDmaRemappingIsTurnedOff) {
    boot_behind_iommu(arch(), "amd-iommu", "0xfed80018 1");
}

TEST(OldUsb, IsNamedOnTheScreenWithWhatStillWorks) {
    const Stick stick{"i386", "help"};
    Qemu qemu{"i386", hard_disk(stick.image) + Arguments{"-device", "usb-ehci", "-vga", "std"}};
    EXPECT_TRUE(comes_on_screen(qemu, ContainsRegex("only older USB controllers.*ktr show")));
}

// Firmware, and whether there is a UART.
class MenuEntry : public testing::TestWithParam<std::tuple<std::string, bool>> {};

TEST_P(MenuEntry, SavesEveryEventOnTheStickWithNoTypingAndNoCable) {
    const auto& [firmware, has_uart] = GetParam();
    if (firmware == "uefi" || !has_uart)
        ONLY_IN_FULL_TESTS();
    const Stick stick;
    Qemu qemu{"x86_64", stick.machine() + (has_uart ? NO_CABLE : Arguments{}) +
                            (firmware == "uefi" ? machines::uefi64() : Arguments{}) +
                            Arguments{"-machine", "q35"}};
    // The entry's key is pressed until the menu is there to take it.
    ASSERT_TRUE(comes_on_screen(qemu, HasSubstr("Darter on x86_64"), "t"));
    ASSERT_TRUE(comes_on_screen(qemu, HasSubstr("The stick may be pulled out")));
    qemu.qmp().execute("quit");
    qemu.serial().finish();

    stick.expect_clean();
    const Trace trace = stick.newest_trace();
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.lost, IsEmpty());
    EXPECT_THAT(trace.err, Not(HasSubstr("without an ending")));
    for (const char* event :
         {"pmap_remove", "tokens_get", "spin_lock", "sched_switch", "syscall_enter", "bus_attach"})
        EXPECT_THAT(trace.named(event), Not(IsEmpty())) << event;
}

INSTANTIATE_TEST_SUITE_P(, MenuEntry,
                         testing::Combine(testing::Values("bios", "uefi"), testing::Bool()));

} // namespace
