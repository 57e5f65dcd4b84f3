// Files and traces on the stick that the kernel booted from, judged by mtools and fsck.fat.

#include "tests/boot/stick.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <random>
#include <thread>

namespace {

using namespace support;
using testing::HasSubstr;
using Clock = std::chrono::steady_clock;

std::string without(std::string whole, const std::string& part) {
    return whole.erase(whole.find(part.substr(0, 512)), part.size());
}

using Disk = OnBothArches;
DARTER_ON_BOTH_ARCHES_IF_FULL(Disk);

TEST_P(Disk, LetsEachReadBeFollowedFromItsSystemCallToTheBusAndBack) {
    const Trace trace = boot(arch(), "ktr disable *; ktr enable syscall_* vfs_* io_* bus_*; "
                                     "run files 20; ktr disable *; ls /disk; cat /disk/boot.env");
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.err, HasSubstr("20 files in /disk/files-0"));
    EXPECT_THAT(trace.err, HasSubstr("  kernel-i386.elf"));
    EXPECT_THAT(trace.err, HasSubstr("# GRUB Environment Block"));
    EXPECT_THAT(trace.err, testing::Not(HasSubstr("files-0/")));

    // A student ties the thread's events together by their order, and the interrupts by REQ.
    std::map<std::string, int> interrupts;
    for (const Row& row : trace.named("bus_interrupt"))
        interrupts[row.args.at("REQ")]++;
    std::map<std::string, int> reads;
    std::string call;
    for (const Row& row : trace.rows) {
        if (!contains(row.thread, "files") || row.id == "bus_interrupt")
            continue;
        if (row.id == "syscall_enter")
            call = row.args.at("NAME");
        else
            call += " " + row.id;
        if (row.id == "io_done")
            call += "(" + std::to_string(interrupts[row.args.at("REQ")]) + " interrupts)";
        if (row.id == "syscall_exit" && row.args.at("NAME") == "read")
            reads[call]++;
    }
    EXPECT_THAT(reads, testing::ElementsAre(testing::Pair(
                           "read vfs_read io_queued io_started bus_dma bus_dma bus_dma "
                           "io_done(3 interrupts) vfs_done syscall_exit",
                           20)));
}

TEST_P(Disk, BringsATraceHomeWithNoSerialPortAndLeavesACopyOfTheStickAlone) {
    const Stick stick{arch(), "ktr enable vfs_* io_*; ktr output disk; run pmap 5000; poweroff"};
    stick.add_file("TRACE000.KTR", "an earlier trace");
    const std::string before = read_file(stick.image);
    const std::string outside = without(before, read_volume(stick.image));
    const std::string copy = stick.image + ".copy";
    write_file(copy, before);

    // The copy is on an earlier port, so the kernel finds it first.
    Arguments machine = stick.machine();
    machine.insert(std::find(machine.begin(), machine.end(), "qemu-xhci,id=xhci") + 1,
                   {"-drive", "if=none,id=copy,format=raw,file=" + darter::qemu_quoted(copy),
                    "-device", "usb-storage,bus=xhci.0,drive=copy"});
    ASSERT_EQ(Qemu(arch(), machine).serial().finish(), 0);

    EXPECT_TRUE(read_file(copy) == before);
    EXPECT_TRUE(without(read_file(stick.image), read_volume(stick.image)) == outside);
    EXPECT_EQ(stick.file("TRACE000.KTR"), "an earlier trace");
    stick.expect_clean();

    const Trace trace = stick.trace("TRACE001.KTR", {"--event", "[pvi]*"});
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.lost, testing::IsEmpty());
    EXPECT_EQ(trace.named("pmap_enter").size(), 5000U);
    EXPECT_EQ(trace.named("pmap_destroy").size(), 1U);
    for (const char* writers_own : {"vfs_write", "vfs_cache_hit", "io_queued"})
        EXPECT_THAT(trace.named(writers_own), testing::IsEmpty()) << writers_own;
}

TEST_P(Disk, GetsTheLastEventsAndTheReportOfAPanic) {
    const Stick stick{arch(), "ktr enable test_last; ktr output disk; run pmap 500; run overflow"};
    Qemu qemu{arch(), stick.machine() + SERIAL_PORT};
    ASSERT_TRUE(qemu.serial().expect("the trace on the disk ends with this panic"))
        << qemu.serial().output();

    stick.expect_clean();
    const Trace trace = stick.trace("TRACE000.KTR", {"--console"});
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_THAT(trace.lost, testing::IsEmpty());
    EXPECT_EQ(trace.named("pmap_enter").size(), 500U);
    EXPECT_EQ(trace.named("test_last").size(), 1U);
    EXPECT_THAT(trace.err, testing::StartsWith("panic: stack overflow"));
    EXPECT_THAT(trace.err, HasSubstr("recurse+"));
    EXPECT_THAT(trace.err, testing::Not(HasSubstr("without an ending")));
}

TEST(DiskOutput, StartsAFileEachTimeAndRaisesTheDrainsPriorityMeanwhile) {
    const Stick stick{"i386", "ktr output disk; run pmap 3; ktr output disk; run pmap 5; ps; "
                              "ktr output serial; ps; poweroff"};
    Qemu qemu{"i386", stick.machine() + SERIAL_PORT};
    ASSERT_EQ(qemu.serial().finish(), 0);
    EXPECT_THAT(qemu.serial().output(),
                testing::ContainsRegex(" 12 [a-z -]+ktr-drain.* 8 [a-z -]+ktr-drain"));
    EXPECT_EQ(stick.trace("TRACE000.KTR").named("pmap_remove").size(), 3U);
    EXPECT_EQ(stick.trace("TRACE001.KTR").named("pmap_remove").size(), 3U + 5U);
}

TEST(FullDisk, KeepsWhatFitsAndCountsTheRestInTheFile) {
    const Stick stick{"i386", "ktr output disk; run pmap 1000; ktr output none; run pmap 10; "
                              "ktr disable *; ktr stats; poweroff"};
    std::string free_bytes = lines_of(stick.mtool("mdir", {"::"}).out).rbegin()[1];
    std::erase(free_bytes, ' ');
    stick.add_file("filler", std::string(std::stoul(free_bytes) - 20'000, 'x'));
    Qemu qemu{"i386", stick.machine() + SERIAL_PORT};
    ASSERT_EQ(qemu.serial().finish(), 0);
    EXPECT_THAT(qemu.serial().output(), HasSubstr("the disk is full"));

    stick.expect_clean();
    const Trace trace = stick.trace("TRACE000.KTR");
    ASSERT_EQ(trace.status, 0) << trace;
    EXPECT_GT(trace.rows.size(), 1000U);
    uint64_t accounted = trace.rows.size();
    for (const auto& [cpu, count] : trace.lost)
        accounted += count;
    EXPECT_EQ(accounted, last_stats(qemu.serial().output()).logged);
}

TEST(UnpluggedDisk, IsReportedWithWhatWasLostAndWorksAgainWhenItComesBack) {
    const Stick stick{"x86_64", "ktr output disk; run pmap 10"};
    const auto deadline = Clock::now() + PATIENCE;
    Qemu qemu{"x86_64", stick.machine() + SERIAL_PORT};
    Session& shell = qemu.serial();
    ASSERT_TRUE(shell.expect("darter> "));
    while (stick.trace("TRACE000.KTR").named("pmap_destroy").empty()) {
        ASSERT_LT(Clock::now(), deadline);
        std::this_thread::sleep_for(std::chrono::milliseconds{200});
    }
    const size_t kept = stick.trace("TRACE000.KTR").rows.size();

    qemu.qmp().execute("device_del", {{"id", "stick-device"}});
    shell.send("run pmap 10\r");
    ASSERT_TRUE(shell.expect("events were lost on their way to the disk"));
    shell.send("ktr stats; run files 2\r");
    ASSERT_TRUE(shell.expect("removed 2 files in /files-0")) << shell.output();
    const uint64_t lost = last_stats(shell.output()).lost;
    EXPECT_GT(lost, 0U);
    EXPECT_THAT(shell.output(), HasSubstr("ktr: " + std::to_string(lost) + " events were lost"));

    // QEMU may not have let go of the old drive's lock yet.
    qemu.qmp().monitor("drive_add 0 if=none,id=back,format=raw,file.locking=off,file=" +
                       darter::qemu_quoted(stick.image));
    ASSERT_EQ(qemu.qmp().monitor("device_add usb-storage,bus=xhci.0,drive=back"), "");
    do {
        ASSERT_LT(Clock::now(), deadline);
        std::this_thread::sleep_for(std::chrono::milliseconds{300});
        shell.send("ls /disk\r");
        ASSERT_TRUE(shell.expect("ls /disk") && shell.expect("darter> "));
    } while (!contains(shell.output(), "kernel-i386.elf"));
    shell.send("ktr output disk; run pmap 7; poweroff\r");
    ASSERT_EQ(shell.finish(), 0);

    stick.expect_clean();
    EXPECT_EQ(stick.trace("TRACE000.KTR").rows.size(), kept);
    EXPECT_GE(stick.trace("TRACE001.KTR").named("pmap_enter").size(), 7U);
}

// Kills QEMU just after the disk's Nth write. Returns how long before that the trace was
// opened, and then each workload ended.
std::vector<Clock::duration> kill_after_writes(Qemu& qemu, unsigned writes) {
    std::vector<Clock::time_point> moments;
    std::thread listener{[&] {
        while (qemu.serial().expect(moments.empty() ? "ktr: writing" : "pmap: "))
            moments.push_back(Clock::now());
    }};
    const auto writes_so_far = [&qemu] {
        const auto disks = nlohmann::json::parse(qemu.qmp().execute("query-blockstats"));
        return disks[0]["stats"]["wr_operations"].get<unsigned>();
    };
    const auto deadline = Clock::now() + PATIENCE;
    EXPECT_NO_THROW({
        while (writes_so_far() < writes && Clock::now() < deadline)
            std::this_thread::sleep_for(std::chrono::milliseconds{1});
    });
    qemu.serial().child().signal(SIGKILL);
    const auto killed = Clock::now();
    listener.join();
    EXPECT_EQ(qemu.serial().finish(), 128 + SIGKILL);

    std::vector<Clock::duration> ages;
    ages.reserve(moments.size());
    for (const Clock::time_point moment : moments)
        ages.push_back(killed - moment);
    return ages;
}

// Every round boots the stick as the last kill left it.
TEST(KilledMachine, LeavesAVolumeThatMountsWithEarlierFilesAndAWholeTrace) {
    std::string commands = "ktr output disk; run pmap 5000";
    for (int i = 0; i < 300; i++)
        commands += "; run pmap 500";
    const Stick stick{"x86_64", commands};
    std::map<std::string, std::string> earlier{{"kernel-i386.elf", stick.file("kernel-i386.elf")}};
    std::mt19937 random{1};
    for (int round = 0; round < (full_tests() ? 50 : 3); round++) {
        // The first two writes are GRUB's stamp and the trace's directory entry.
        const unsigned writes = 3 + random() % 120;
        SCOPED_TRACE(testing::Message() << "round " << round << ", " << writes << " writes");
        Qemu qemu{"x86_64", stick.machine() + SERIAL_PORT};
        const std::vector<Clock::duration> ages = kill_after_writes(qemu, writes);

        for (const auto& [name, contents] : earlier)
            ASSERT_TRUE(stick.file(name) == contents) << name;
        const std::string name = "TRACE" + std::to_string(1000 + round).substr(1) + ".KTR";
        ASSERT_EQ(stick.mtool("mdir", {"::" + name}).status, 0) << qemu.serial().output();
        earlier[name] = stick.file(name);
        size_t workloads_kept = 0;
        if (!earlier[name].empty()) {
            const Trace trace = stick.trace(name, {"--event", "pmap_destroy"});
            ASSERT_EQ(trace.status, 0) << trace;
            workloads_kept = trace.rows.size();
        }
        // Reported, and not asserted: it depends on the host's load.
        const auto age = workloads_kept < ages.size() ? ages[workloads_kept] : Clock::duration{};
        std::cout << "killed after " << writes << " writes: " << earlier[name].size()
                  << " bytes kept, at most " << age / std::chrono::milliseconds{1} << " ms old"
                  << std::endl;
    }
}

} // namespace
