// The screen, the keyboards and the serial ports, as their user sees them, and the machines that
// the kernel must refuse.

#include "tests/boot/machines.h"
#include "tests/boot/screen.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sstream>
#include <thread>

namespace {

using namespace support;
using machines::image_with;
using std::chrono::steady_clock;
using testing::ContainsRegex;
using testing::HasSubstr;

Arguments uefi_with_no_serial_port(const std::string& image) {
    return machines::uefi64() + usb_stick(image) + Arguments{"-machine", "q35", "-vga", "std"};
}

TEST(Screen, ShowsSymbolicRowsUnderUefiWithOnlyAUsbKeyboard) {
    ONLY_IN_FULL_TESTS();
    Qemu qemu{"x86_64", uefi_with_no_serial_port(build_path("darter.iso")) +
                            Arguments{"-machine", "i8042=off", "-device", "usb-kbd"}};
    ASSERT_TRUE(comes_on_screen(qemu, HasSubstr("darter>")));
    // The keyboard is found in the background, so press Enter until it answers.
    ASSERT_TRUE(comes_on_screen(qemu, ContainsRegex("darter>\ndarter>"), "\n"));
    qemu.type("run pmap 4\n");
    ASSERT_TRUE(comes_on_screen(qemu, HasSubstr("run pmap 4\npmap: mapped and removed 4 pages")));
    qemu.type("ktr show\n");
    EXPECT_TRUE(comes_on_screen(
        qemu, ContainsRegex("darter> ktr show\n.* pmap_remove_pages\\+[0-9]+ +zfree\\+[0-9]+ +"
                            "tokens_get +kernel/sync/token.cpp:[0-9]+ +REF=0x")));
}

TEST(Screen, NoRowWrapsAt1024Pixels) {
    const TemporaryFolder folder;
    const std::string image = make_image(folder / "boot.img", "x86_64", "run pmap 4; ktr show");
    // Too little video memory for any wider mode.
    Qemu qemu{"x86_64", hard_disk(image) + Arguments{"-vga", "cirrus"}};
    EXPECT_TRUE(
        comes_on_screen(qemu, ContainsRegex(" trace\n( +[0-9]+ +0 +[0-9]+ [^\n]*\n){20}darter>")));
    EXPECT_THAT(qemu.screendump(), testing::StartsWith("P6\n1024 768"));
}

TEST(Screen, SafeModeUsesVgaTextAndOneCpu) {
    Qemu qemu{"i386", hard_disk(build_path("darter.iso")) +
                          Arguments{"-smp", "2", "-vga", "std", "-serial", "stdio"}};
    ASSERT_TRUE(qemu.serial().expect("safe mode"));
    qemu.serial().send("f");
    ASSERT_TRUE(qemu.serial().expect("darter> ")) << qemu.serial().output();
    const TemporaryFolder folder;
    qemu.qmp().monitor("pmemsave 0xb8000 4000 \"" + folder / "cells" + "\"");
    const std::string cells = read_file(folder / "cells");
    std::string text;
    for (size_t i = 0; i < cells.size(); i += 2)
        text += cells[i] != 0 ? cells[i] : ' ';
    EXPECT_THAT(text, HasSubstr("Darter on i386: 1 CPU,"));
}

TEST(Screen, ShowsAnEarlyPanicUnderUefi) {
    const TemporaryFolder folder;
    const std::string image = image_with(folder, {"--arch", "x86_64"});
    machines::overwrite_function(image, "_Z11kernel_mainRK8BootInfo", "\x0f\x0b"); // UD2
    Qemu qemu{"x86_64", uefi_with_no_serial_port(image)};
    EXPECT_TRUE(comes_on_screen(qemu, ContainsRegex("panic: invalid opcode\n.*kernel_main")));
}

TEST(Refusal, A64BitKernelOnA32BitCpuSaysSoOnTheScreenAndThePort) {
    const TemporaryFolder folder;
    Qemu qemu{"i386", hard_disk(image_with(folder, {"--arch", "x86_64"})) +
                          Arguments{"-cpu", "pentium3", "-vga", "std", "-serial", "stdio"}};
    const std::string message = "darter: this CPU is not 64-bit. Boot the i386 kernel.";
    ASSERT_TRUE(qemu.serial().expect(message)) << qemu.serial().output();
    EXPECT_TRUE(comes_on_screen(qemu, HasSubstr(message)));
}

TEST(Refusal, ACpuWithNoPaeIsNamed) {
    const TemporaryFolder folder;
    Qemu qemu{"i386", hard_disk(image_with(folder, {})) +
                          Arguments{"-cpu", "pentium3,-pae", "-serial", "stdio"}};
    EXPECT_TRUE(qemu.serial().expect("this CPU is too old")) << qemu.serial().output();
}

TEST(Refusal, TooLittleMemoryIsNamed) {
    const TemporaryFolder folder;
    Qemu qemu{"i386",
              hard_disk(image_with(folder, {})) + Arguments{"-m", "10", "-serial", "stdio"}};
    EXPECT_TRUE(qemu.serial().expect("panic: too little memory")) << qemu.serial().output();
}

struct Port {
    std::string name;
    std::string option;
    Arguments devices; // the one under test has the chardev "line"
};

class Ports : public testing::TestWithParam<Port> {};

// The paste is far longer than the kernel's queue of input, and comes while the shell is busy.
TEST_P(Ports, CarryTheTraceAndLoseNothingPasted) {
    const TemporaryFolder folder;
    const std::string image = image_with(folder, {"--option", "port=" + GetParam().option});
    Qemu qemu{"i386",
              hard_disk(image) + Arguments{"-chardev", "stdio,id=line"} + GetParam().devices};
    Session& serial = qemu.serial();
    ASSERT_TRUE(serial.expect("darter> ")) << serial.output();

    constexpr int LINES = 100;
    std::string paste = "run pmap 4\r";
    for (int line = 0; line < LINES; line++)
        paste += "unknown" + std::to_string(line) + std::string(60, ' ') + "\r";
    serial.send(paste + "poweroff\r");
    for (int line = 0; line < LINES; line++)
        ASSERT_TRUE(serial.expect("'unknown" + std::to_string(line) + "'")) << serial.output();
    EXPECT_EQ(serial.finish(), 0);
    machines::expect_pmap_trace("i386", serial.output());
}

Arguments isa_port(const std::string& properties) {
    return {"-device", "isa-serial,chardev=line," + properties};
}

const Arguments IDLE_COM1 = {"-serial", "null"};

INSTANTIATE_TEST_SUITE_P(
    , Ports,
    testing::Values(Port{"Com2", "com2", IDLE_COM1 + isa_port("index=1")},
                    Port{"Com3FoundByItself", "auto", isa_port("index=2")},
                    Port{"Com4OnTheWrongLine", "com4", IDLE_COM1 + isa_port("index=3,irq=5")},
                    Port{"Pci", "pci", IDLE_COM1 + Arguments{"-device", "pci-serial,chardev=line"}},
                    Port{"Com1InPlaceOfAMissingOne", "com2", isa_port("index=0")}),
    [](const auto& parameter) { return parameter.param.name; });

// A flood that goes on until Ctrl-C, on a machine whose rings are small enough to drain quickly.
class Flood : public OnBothArches {
protected:
    static constexpr unsigned CPUS = 2;

    void SetUp() override {
        // QEMU's UART is full only once the pipe behind it is, so make that as short as can be.
        const std::string pipe = "/proc/" + std::to_string(serial.child().id()) + "/fd/1";
        const darter::Descriptor end{open(pipe.c_str(), O_WRONLY | O_CLOEXEC)};
        ASSERT_GT(fcntl(end.get(), F_SETPIPE_SZ, 1), 0);
        ASSERT_TRUE(serial.expect("darter> ")) << serial.output();
    }

    // `ktr stats` has been run, after the flood, and the machine has powered off.
    void expect_every_event_printed_or_lost() {
        const Trace trace = machines::decode(arch(), serial.output());
        ASSERT_EQ(trace.status, 0) << trace;
        const std::string& line = serial.output();
        std::istringstream stats{line.substr(line.find('\n', line.rfind("pending")))};
        std::map<unsigned, uint64_t> printed;
        for (const Row& row : trace.rows) {
            printed[row.cpu]++;
            ASSERT_EQ(row.number("N"), row.index);
        }
        for (unsigned cpu = 0; cpu < CPUS; cpu++) {
            uint64_t columns[6] = {}; // the CPU, and then how many it logged
            for (uint64_t& column : columns)
                stats >> column;
            EXPECT_GT(printed[cpu], 0U);
            EXPECT_EQ(printed[cpu] + trace.lost.at(cpu), columns[1]) << "on CPU " << cpu;
        }
    }

    TemporaryFolder folder;
    Qemu qemu{arch(), hard_disk(image_with(folder, {"--option", "events=test_seq"})) +
                          Arguments{"-m", "16", "-smp", std::to_string(CPUS), "-vga", "std",
                                    "-serial", "stdio"}};
    Session& serial = qemu.serial();
};
DARTER_ON_BOTH_ARCHES_IF_FULL(Flood);

// Reads as a line at 115200 baud delivers, until `text` comes. False if the output ends first.
bool read_at_line_speed(Session& serial, std::string_view text) {
    constexpr size_t BYTES_PER_SECOND = 11520;
    constexpr size_t BYTES_AT_ONCE = 128;
    const size_t start = serial.output().size();
    for (const auto end = steady_clock::now() + PATIENCE; steady_clock::now() < end;) {
        const size_t before = serial.output().size();
        if (!serial.read_more(BYTES_AT_ONCE))
            return false;
        if (serial.output().find(text, start) != std::string::npos)
            return true;
        const size_t count = serial.output().size() - before;
        std::this_thread::sleep_for(
            std::chrono::microseconds{1'000'000 * count / BYTES_PER_SECOND});
    }
    return false;
}

TEST_P(Flood, AtLineSpeedTheShellAnswersAndEveryEventIsAccountedFor) {
    serial.send("run flood 4000000000 &\r");
    for (const size_t start = serial.output().size(); serial.output().size() < start + 10000;)
        ASSERT_TRUE(read_at_line_speed(serial, "\n"));
    serial.send("ps\r");
    ASSERT_TRUE(read_at_line_speed(serial, " flood")) << "the flood's threads are not listed";
    serial.send("\x03");
    ASSERT_TRUE(read_at_line_speed(serial, "flood: interrupted"));
    serial.send("ktr stats; poweroff\r");
    EXPECT_FALSE(read_at_line_speed(serial, "panic"));
    EXPECT_EQ(serial.finish(), 0);
    expect_every_event_printed_or_lost();
}

TEST_P(Flood, AStalledLineStopsNeitherTheScreenNorThePs2Keyboard) {
    ONLY_IN_FULL_TESTS();
    // Nothing is read meanwhile. The rows are more text than the kernel queues.
    qemu.type("run flood 100000; ktr show 300; zones\n");
    ASSERT_TRUE(comes_on_screen(qemu, ContainsRegex("test_seq.*\npmaps .*\ndarter>")));
    ASSERT_TRUE(serial.expect("bytes of text were dropped"));
    serial.send("ktr stats; poweroff\r");
    EXPECT_EQ(serial.finish(), 0);
    expect_every_event_printed_or_lost();
}

} // namespace
