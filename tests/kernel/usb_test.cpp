// The PCI, USB and disk drivers against a model, for what QEMU cannot present. Every test also
// fails if the model sees a rule of the specifications broken.

#include <csetjmp>
#include <gtest/gtest.h>
#include <random>

#include "arch/clock.h"
#include "kernel/drivers/block.h"
#include "kernel/drivers/usb/controller.h"
#include "kernel/drivers/usb/port.h"
#include "kernel/drivers/usb/usb.h"
#include "kernel/sched/sleep.h"
#include "kernel/sched/thread.h"
#include "ktr/mute.h"
#include "tests/kernel/shim/machine.h"
#include "tests/kernel/usb/pc_model.h"

namespace {

using namespace model;

Bytes random_bytes(size_t count, unsigned seed) {
    std::mt19937 random{seed};
    Bytes bytes(count);
    for (uint8_t& byte : bytes)
        byte = random();
    return bytes;
}

template <typename Kind>
Kind& plug(Socket& socket, Rate rate) {
    socket.plug(std::make_shared<Kind>(rate));
    return static_cast<Kind&>(*socket.gadget);
}

class Usb : public testing::Test {
protected:
    void TearDown() override {
        EXPECT_EQ(take_violations(), std::vector<std::string>{});
        EXPECT_EQ(shim::take_console(), "");
    }

    // Returns the fault, if there is one.
    std::string start() {
        controller.pci = &pci_devices()[3];
        if (const char* fault = usb::start_controller(controller))
            return fault;
        usb::power_root_ports(controller);
        usb::update_tree(controller, usb::Look::first);
        follow_ports();
        return "";
    }

    void follow_ports() {
        for (int round = 0; usb::wait_for(controller, controller.port_news, milliseconds(500));
             round++) {
            ASSERT_LT(round, 20) << "the ports never settle";
            usb::update_tree(controller, usb::Look::again);
        }
    }

    void follow_keys(Duration duration) {
        for (const Deadline end{duration}; !end.passed();) {
            const uint64_t pause = usb::serve_keyboards(controller).microseconds;
            (void)usb::wait_for(controller, controller.key_news,
                                microseconds(min(pause, end.remaining().microseconds)));
        }
    }

    std::string tree() const {
        std::string text;
        for (const usb::Device& device : controller.devices) {
            if (device.in_use)
                text += std::string{device.name} + ":" + device.driver->name + " ";
        }
        return text;
    }

    static Disk& disk() { return disks()[disks().size() - 1]; }

    static IoStatus write(uint64_t sector, const Bytes& bytes) {
        return disk_write(disk(), sector, {bytes.data(), bytes.size()});
    }

    // Empty if it fails.
    static Bytes read(uint64_t sector, size_t count) {
        Bytes bytes(count);
        return disk_read(disk(), sector, {bytes.data(), count}) == IoStatus::ok ? bytes : Bytes{};
    }

    Stick& start_with_stick() {
        Stick& stick = plug<Stick>(sockets[0], SUPER);
        EXPECT_EQ(start(), "");
        EXPECT_EQ(tree(), "-1:storage ");
        return stick;
    }

    // Several commands' worth, and enough of them to take every ring round.
    static void expect_round_trips() {
        const Bytes large = random_bytes(200 * KIB, 1);
        ASSERT_EQ(write(7, large), IoStatus::ok);
        ASSERT_TRUE(read(7, large.size()) == large);
        for (size_t i = 0; i < 100; i++)
            ASSERT_EQ(read(7 + i, 512), Bytes(&large[i * 512], &large[(i + 1) * 512]));
    }

    // Stops a request for good where it sleeps for the Nth time, and takes the disk over.
    bool panic_during(int sleeps, IoStatus (*request)()) {
        static std::jmp_buf stopped;
        pc.before_sleep = [&sleeps] {
            if (--sleeps == 0)
                std::longjmp(stopped, 1); // NOLINT(cert-err52-cpp): no destructor may run
        };
        if (setjmp(stopped) == 0) { // NOLINT(cert-err52-cpp)
            (void)request();
        } else {
            sleep_cancel();
            current_thread().mutexes = {};
        }
        pc.before_sleep = [] { FAIL() << "the driver sleeps after a panic"; };
        pc.works_unasked = true;
        return disk_take_over(disk());
    }

    void undo_panic() {
        pc.before_sleep = nullptr;
        pc.works_unasked = controller.taken_over = disk().taken_over = false;
        disk().busy.owner.store(nullptr, relaxed);
    }

    MuteGuard traced{false}; // the shim starts muted
    Pc pc;
    Traits& traits = pc.xhci.traits;
    std::vector<Socket>& sockets = pc.xhci.sockets;
    usb::Controller controller;
};

TEST_F(Usb, PciFindsEachFunctionOnceAndItsBridge) {
    std::string found;
    for (const PciDevice& device : pci_devices())
        found += device.name +
                 (device.bridge != nullptr ? std::string{"<"} + device.bridge->name : "") + " ";
    EXPECT_EQ(found, "00:00.0 00:1c.0 00:1d.0 02:00.0<00:1c.0 80:03.0 80:03.5 ");
}

TEST_F(Usb, PciMeasuresAWideBarAndSurvivesALoopOfCapabilities) {
    const PciDevice& xhci = pci_devices()[3];
    pci_enable(xhci, PciAccess::memory);
    const PciBar bar = pci_bar(xhci, 0);
    EXPECT_EQ(bar.address, Pc::XHCI_ADDRESS);
    EXPECT_EQ(bar.bytes, Xhci::REGISTER_BYTES);
    EXPECT_EQ(pci_bar(xhci, 1).kind, PciBar::Kind::unused);
    pc.config(Pc::XHCI, Pc::MSI) |= Pc::POWER << 8;
    EXPECT_EQ(pci_find_capability(xhci, PciCapability::msi_x), 0);
}

TEST_F(Usb, TakesTheControllerFromTheBiosAndItsPortsFromEhci) {
    start_with_stick();
    EXPECT_FALSE(pc.xhci.firmware_can_interrupt());
    EXPECT_EQ(pc.config(Pc::XHCI, 0xd0), 0x3fU);
    EXPECT_EQ(pc.config(Pc::XHCI, 0xd8), 0x0fU);
    EXPECT_EQ(controller.interrupt, PciInterrupt::msi);
    EXPECT_STREQ(controller.devices[0].description, "Toy?");
    EXPECT_STREQ(disk().model, "Model Stick");
    expect_round_trips();
}

TEST_F(Usb, WorksWithSmallContextsNoScratchpadsAndOneInterrupter) {
    traits = {.large_contexts = false, .scratchpads = 0, .interrupters = 1};
    start_with_stick();
    expect_round_trips();
    EXPECT_EQ(pc.interrupts, 0U);
}

TEST_F(Usb, TakesOverFromABiosThatDoesNotLetGo) {
    traits.firmware_lets_go = false;
    start_with_stick();
    EXPECT_EQ(shim::take_console(), ": the firmware does not let go; taking over anyway\n");
    EXPECT_FALSE(pc.xhci.firmware_can_interrupt());
}

TEST_F(Usb, PollsWhenTheInterruptDoesNotArrive) {
    traits.interrupt_arrives = false;
    start_with_stick();
    EXPECT_EQ(shim::take_console(),
              ": the controller's interrupt does not arrive; polling instead\n");
    expect_round_trips();
}

TEST_F(Usb, GivesUpOnAControllerThatReadsAsOnes) {
    traits.on_the_bus = false;
    EXPECT_EQ(start(), "the controller does not answer");
}

TEST_F(Usb, GivesUpOnAControllerThatNeverLeavesReset) {
    traits.resets = false;
    EXPECT_EQ(start(), "the controller does not reset");
}

TEST_F(Usb, GivesUpOnAControllerThatIgnoresCommands) {
    traits.answers_commands = false;
    EXPECT_EQ(start(), "the controller ignores commands");
}

TEST_F(Usb, AControllerThatDiesTakesItsDisksWithIt) {
    start_with_stick();
    pc.xhci.crash();
    EXPECT_EQ(write(0, Bytes(512)), IoStatus::unplugged);
    follow_ports();
    EXPECT_EQ(shim::take_console(), ": the controller has stopped\n");
    EXPECT_EQ(tree(), "");
    EXPECT_FALSE(disk_present(disk()));
}

TEST_F(Usb, ADeviceThatTakesNoAddressDoesNotHoldUpTheNext) {
    Hub& hub = plug<Hub>(sockets[0], HIGH);
    plug<Keyboard>(hub.sockets[0], LOW).deaf = true;
    plug<Stick>(hub.sockets[1], HIGH);
    ASSERT_EQ(start(), "");
    EXPECT_EQ(shim::take_console(), "-1.1: the device takes no address\n");
    EXPECT_FALSE(hub.sockets[0].enabled);
    EXPECT_EQ(hub.busy_buffers, std::set<unsigned>{});
    EXPECT_EQ(tree(), "-1:hub -1.2:storage ");
    EXPECT_EQ(pc.xhci.slots_in_use(), 2U);
}

TEST_F(Usb, ReachesSlowDevicesThroughTheNearestTranslator) {
    Hub& outer = plug<Hub>(sockets[1], HIGH);
    Hub& inner = plug<Hub>(outer.sockets[2], HIGH);
    Hub& slow = plug<Hub>(inner.sockets[3], FULL);
    plug<Keyboard>(slow.sockets[0], LOW);
    plug<Stick>(outer.sockets[3], FULL);
    ASSERT_EQ(start(), "");
    EXPECT_EQ(tree(), "-2:hub -2.3:hub -2.3.4:hub -2.3.4.1:keyboard -2.4:storage ");
    expect_round_trips();

    outer.sockets[2].plug(nullptr);
    follow_ports();
    EXPECT_EQ(tree(), "-2:hub -2.4:storage ");
    EXPECT_EQ(pc.xhci.slots_in_use(), 2U);
}

TEST_F(Usb, FreesTheTranslatorsBufferAfterEachUnfinishedTransfer) {
    Hub& hub = plug<Hub>(sockets[0], HIGH);
    Stick& stick = plug<Stick>(hub.sockets[2], FULL); // which stalls a request for a string
    ASSERT_EQ(start(), "");
    EXPECT_EQ(hub.busy_buffers, std::set<unsigned>{});
    const Bytes bytes = random_bytes(512, 4);
    for (const bool muted : {false, true}) {
        const MuteGuard mute{muted};
        stick.faults = {Stick::SILENCE, Stick::NONE, Stick::SILENCE};
        EXPECT_EQ(write(3, bytes), IoStatus::ok);
        EXPECT_EQ(read(3, bytes.size()), bytes);
        EXPECT_EQ(hub.busy_buffers, std::set<unsigned>{});
    }
}

TEST_F(Usb, RevivesSuperSpeedLinksAndRoutesThroughTheirHubs) {
    Hub& outer = plug<Hub>(sockets[3], SUPER);
    Hub& inner = plug<Hub>(outer.sockets[0], SUPER);
    plug<Stick>(inner.sockets[1], SUPER);
    sockets[3].link_stuck = inner.sockets[1].link_stuck = true;
    ASSERT_EQ(start(), "");
    EXPECT_EQ(tree(), "-4:hub -4.1:hub -4.1.2:storage ");
    expect_round_trips();
}

TEST_F(Usb, RevivesALinkThatFailsAsItIsPluggedIn) {
    Hub& hub = plug<Hub>(sockets[0], SUPER);
    ASSERT_EQ(start(), "");
    for (Socket* socket : {&sockets[1], &hub.sockets[2]}) {
        socket->link_stuck = true;
        plug<Stick>(*socket, SUPER);
        follow_ports();
    }
    EXPECT_EQ(tree(), "-1:hub -2:storage -1.3:storage ");
}

TEST_F(Usb, WaitsForADeviceThatIsSlowToRecoverFromItsReset) {
    plug<Keyboard>(sockets[0], LOW).recovery_ms = 45;
    ASSERT_EQ(start(), "");
    EXPECT_EQ(tree(), "-1:keyboard ");
}

TEST_F(Usb, ReplugsUseUpNoSlotsAndOldDisksStayDead) {
    start_with_stick();
    Disk& first = disk();
    for (size_t i = 0; i < usb::MAX_DEVICES + 1; i++) {
        plug<Stick>(sockets[0], HIGH);
        follow_ports();
    }
    EXPECT_EQ(pc.xhci.slots_in_use(), 1U);
    EXPECT_EQ(disk_flush(first), IoStatus::unplugged);
    EXPECT_EQ(disk_flush(disk()), IoStatus::ok);
}

TEST_F(Usb, AMutedThreadCausesNoInterruptWhileOthersStillDo) {
    start_with_stick();
    pc.interrupts = 0;
    {
        const MuteGuard mute;
        expect_round_trips();
    }
    EXPECT_EQ(pc.interrupts, 0U);
    EXPECT_EQ(read(0, 512).size(), 512U);
    EXPECT_EQ(pc.interrupts, 3U);
}

TEST_F(Usb, RecoversFromEachFaultOfAStickWithTheRightData) {
    Stick& stick = start_with_stick();
    unsigned seed = 0;
    for (const bool muted : {false, true}) {
        const MuteGuard mute{muted};
        for (const Stick::Fault fault :
             {Stick::STALL_DATA, Stick::STALL_STATUS, Stick::EMPTY_PACKET, Stick::PHASE_ERROR,
              Stick::WRONG_TAG, Stick::SILENCE, Stick::HALF_THE_DATA, Stick::MEDIUM_ERROR}) {
            const Bytes bytes = random_bytes(2048, seed++);
            stick.faults = {fault};
            EXPECT_EQ(write(3, bytes), IoStatus::ok) << fault;
            EXPECT_EQ(read(40, bytes.size()), Bytes(bytes.size())); // nothing stale can pass
            stick.faults = {fault};
            EXPECT_TRUE(read(3, bytes.size()) == bytes) << fault;
        }
    }
}

TEST_F(Usb, ReportsWhatAStickWillNotDo) {
    Stick& stick = start_with_stick();
    stick.faults.assign(3, Stick::MEDIUM_ERROR);
    EXPECT_EQ(write(0, Bytes(512)), IoStatus::failed);
    stick.faults = {Stick::WRITE_PROTECTED};
    EXPECT_EQ(write(0, Bytes(512)), IoStatus::write_protected);
    EXPECT_EQ(write(0, Bytes(100)), IoStatus::bad_request);
    EXPECT_EQ(write(stick.sectors - 1, Bytes(1024)), IoStatus::bad_request);
    EXPECT_EQ(write(UINT64_MAX, Bytes(1024)), IoStatus::bad_request);
    stick.faults = {Stick::SILENCE};
    stick.ignores_reset = true;
    EXPECT_EQ(write(0, Bytes(512)), IoStatus::unplugged);
    EXPECT_TRUE(stick.contents.empty());
}

IoStatus write_sevens() {
    static const Bytes sevens(1024, 7);
    return disk_write(disks().end()[-1], 3, {sevens.data(), sevens.size()});
}

TEST_F(Usb, APanicFinishesTheCommandThatItStoppedAndGoesOnWithoutSleeping) {
    Stick& stick = start_with_stick();
    IoStatus (*const requests[])() = {write_sevens, [] { return disk_flush(disk()); },
                                      [] {
                                          static uint8_t sector[512];
                                          return disk_read(disk(), 3, sector);
                                      }};
    unsigned seed = 0;
    for (const auto request : requests) {
        for (const bool muted : {false, true}) {
            for (int sleeps = 1; sleeps <= 4; sleeps++) {
                SCOPED_TRACE(seed);
                const MuteGuard mute{muted};
                stick.contents.clear();
                ASSERT_TRUE(panic_during(sleeps, request));
                EXPECT_EQ(read(3, 1024), Bytes(1024, request == write_sevens ? 7 : 0));

                const MuteGuard as_in_a_panic;
                const Bytes bytes = random_bytes(2048, seed++);
                stick.faults = {Stick::PHASE_ERROR};
                EXPECT_EQ(write(9, bytes), IoStatus::ok);
                EXPECT_TRUE(read(9, bytes.size()) == bytes);
                undo_panic();
            }
        }
    }
}

TEST_F(Usb, APanicLeavesTheStickAloneIfTheCommandThatItStoppedFails) {
    start_with_stick().faults = {Stick::PHASE_ERROR};
    EXPECT_FALSE(panic_during(2, write_sevens));
}

TEST_F(Usb, APanicLeavesTheStickAloneIfItStoppedTheHolderOfTheRings) {
    start_with_stick();
    const SpinGuard guard{controller.lock};
    EXPECT_FALSE(disk_take_over(disk()));
}

TEST_F(Usb, NeverWritesToAnotherCardInTheSameReader) {
    Stick& stick = start_with_stick();
    stick.faults = {Stick::NEW_MEDIUM};
    EXPECT_EQ(write(0, Bytes(512)), IoStatus::unplugged);
    EXPECT_EQ(write(0, Bytes(512)), IoStatus::unplugged);
    EXPECT_TRUE(stick.contents.empty());
    EXPECT_FALSE(disk_present(disk()));
}

// Each is plugged in, in turn, and must then work as any other.
TEST_F(Usb, PutsUpWithTheHabitsOfSticks) {
    const std::pair<const char*, void (*)(Stick&)> habits[] = {
        {"always miscounts",
         [](Stick& stick) {
             stick.miscounts = {0x12, 0x25, 0x28, 0x2a};
         }},
        {"miscounts its capacity",
         [](Stick& stick) {
             stick.miscounts = {0x25, 0x28, 0x2a};
         }},
        {"miscounts sectors",
         [](Stick& stick) {
             stick.miscounts = {0x28, 0x2a};
         }},
        {"signs wrongly", [](Stick& stick) { stick.signature = "USBU"; }},
        {"has no medium at first", [](Stick& stick) { stick.no_medium = 8; }},
        {"stalls GET MAX LUN", [](Stick& stick) { stick.unit_count = Stick::STALLS; }},
        {"ignores GET MAX LUN", [](Stick& stick) { stick.unit_count = Stick::IS_SILENT; }},
        {"needs GET MAX LUN", [](Stick& stick) { stick.unit_count = Stick::MUST_BE_ASKED; }},
        {"starts with a CD", [](Stick& stick) { stick.units = "cd"; }},
        {"has its card in the third slot", [](Stick& stick) { stick.units = "eede"; }},
        {"must be read first", [](Stick& stick) { stick.wants_descriptor_first = true; }},
    };
    ASSERT_EQ(start(), "");
    for (const auto& [name, acquire] : habits) {
        SCOPED_TRACE(name);
        const size_t before = disks().size();
        acquire(plug<Stick>(sockets[0], FULL));
        follow_ports();
        EXPECT_EQ(shim::take_console(), "");
        EXPECT_EQ(disks().size(), before + 1);
        if (disks().size() == before)
            continue;
        EXPECT_EQ(read(0, 512).size(), 512U);
        expect_round_trips();
    }
}

TEST_F(Usb, AnEmptyCardReaderIsNoDiskAndNoFault) {
    const size_t before = disks().size();
    plug<Stick>(sockets[0], HIGH).units = "ee";
    ASSERT_EQ(start(), "");
    EXPECT_EQ(disks().size(), before);
}

TEST_F(Usb, ReadsASlowKeyboardsDescriptorBeforeItsAddressIsSet) {
    plug<Keyboard>(sockets[0], LOW).wants_descriptor_first = true;
    ASSERT_EQ(start(), "");
    EXPECT_EQ(tree(), "-1:keyboard ");
}

class UsbSecondRing : public Usb, public testing::WithParamInterface<Traits::Second> {};

TEST_P(UsbSecondRing, IsTestedBeforeATraceReliesOnIt) {
    traits.second_ring = GetParam();
    start_with_stick();
    EXPECT_EQ(shim::take_console(),
              ": the controller's second event ring does not work; polling instead\n");
    pc.interrupts = 0;
    const MuteGuard mute;
    expect_round_trips();
    EXPECT_EQ(pc.interrupts, 0U);
}

INSTANTIATE_TEST_SUITE_P(, UsbSecondRing,
                         testing::Values(Traits::STAYS_EMPTY, Traits::GOES_TO_THE_FIRST));

TEST_F(Usb, FlushesOnlyAStickThatTellsOfAWriteCache) {
    ASSERT_EQ(start(), "");
    for (const Stick::Cache cache :
         {Stick::WRITE_BACK, Stick::WRITE_THROUGH, Stick::NO_CACHE_PAGE, Stick::NO_MODE_SENSE}) {
        Stick& stick = plug<Stick>(sockets[0], HIGH);
        stick.cache = cache;
        follow_ports();
        EXPECT_EQ(disk_flush(disk()), IoStatus::ok);
        EXPECT_EQ(stick.flushes, cache == Stick::WRITE_BACK ? 1U : 0U);
    }
}

TEST_F(Usb, GoesOnWithoutAFlushThatFailsOrHangs) {
    ASSERT_EQ(start(), "");
    for (const Stick::Fault fault : {Stick::MEDIUM_ERROR, Stick::SILENCE}) {
        Stick& stick = plug<Stick>(sockets[0], HIGH);
        stick.flush_fault = fault;
        follow_ports();
        EXPECT_EQ(disk_flush(disk()), IoStatus::ok);
        EXPECT_EQ(disk_flush(disk()), IoStatus::ok);
        EXPECT_EQ(stick.flushes, 1U);
        EXPECT_NE(shim::take_console().find("it cannot flush its cache"), std::string::npos);
        expect_round_trips();
    }
}

TEST_F(Usb, WaitsForAHugeSlowDiskWithLargeSectors) {
    Stick& stick = plug<Stick>(sockets[0], SUPER);
    stick.sectors = uint64_t{1} << 33;
    stick.sector_bytes = 4096;
    stick.not_ready = 40;
    ASSERT_EQ(start(), "");
    ASSERT_EQ(disk().sectors, stick.sectors);
    const Bytes bytes = random_bytes(4096, 2);
    EXPECT_EQ(write(stick.sectors - 1, bytes), IoStatus::ok);
    EXPECT_EQ(stick.contents[stick.sectors - 1], bytes);
    EXPECT_EQ(read(stick.sectors - 1, 4096), bytes);
}

TEST_F(Usb, TurnsReportsIntoPressesReleasesAndRepeats) {
    Keyboard& keyboard = plug<Keyboard>(sockets[0], LOW);
    ASSERT_EQ(start(), "");
    keyboard.reports = {
        {2, 0, 4, 0, 0, 0, 0, 0}, {2, 0, 1, 1, 1, 1, 1, 1}, {0, 0, 5, 4, 0, 0, 0, 0}};
    follow_keys(milliseconds(490));
    EXPECT_EQ(std::exchange(pc.keys, {}), "+e1 +04 -e1 +05 ");
    follow_keys(milliseconds(90));
    EXPECT_EQ(std::exchange(pc.keys, {}), "+05 +05 +05 ");
    sockets[0].plug(nullptr);
    follow_ports();
    EXPECT_EQ(pc.keys, "-05 -04 ");
}

TEST_F(Usb, AKeyboardWorksAgainAfterAStall) {
    Keyboard& keyboard = plug<Keyboard>(sockets[0], FULL);
    ASSERT_EQ(start(), "");
    keyboard.halted[1] = true;
    keyboard.reports = {{0, 0, 4, 0, 0, 0, 0, 0}, Bytes(8)};
    follow_keys(milliseconds(2000));
    EXPECT_EQ(pc.keys, "+04 -04 ");
}

TEST_F(Usb, DamagedDescriptorsNeverLeadOutOfTheBuffer) {
    const Bytes whole = Stick{SUPER}.configuration;
    std::mt19937 random{3};
    size_t endpoints = 0;
    for (int round = 0; round < 5000; round++) {
        Bytes bytes{whole.begin(), whole.begin() + 1 + random() % whole.size()};
        bytes[random() % bytes.size()] = random() % 12;
        Span<const uint8_t> rest{bytes.data(), bytes.size()};
        for (usb::Interface interface; usb::next_interface(rest, interface);)
            endpoints += interface.endpoint_count;
        ASSERT_LE(rest.size(), bytes.size());
    }
    EXPECT_GT(endpoints, 1000U);
}

} // namespace
