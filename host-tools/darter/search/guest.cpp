#include "host-tools/darter/search/guest.h"

#include "host-tools/darter/machine/replay_image.h"
#include "host-tools/darter/system/shared_core.h"
#include "host-tools/trace/console_lines.h"
#include "ktr/wire/frame.h"

#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <set>
#include <sys/mman.h>
#include <unistd.h>

namespace darter {
namespace {

using namespace std::chrono_literals;
using exploration::Mailbox;

constexpr size_t PAGE_BYTES = 4096;
constexpr uint64_t LEAST_SHARED_MIB = 64;
constexpr uint64_t MOST_SHARED_MIB = 3072; // beyond that, a PC's memory has a hole in it
// Of QEMU's CPU time, so a busy host changes nothing.
constexpr auto LONGEST_BOOT = 30s;
constexpr auto LONGEST_STEP = 2s;

// Commands that set the scene run before the search, and may stop the kernel in any of its ways.
// It then halts, and uses no more time that a limit could count.
bool has_crash_report(const std::string& console) {
    for (const char* heading : {"\npanic: ", "\nhang: ", "\nstuck: ", "\nstopped: "}) {
        const size_t start = console.find(heading);
        if (start != std::string::npos && console.find('\n', start + 1) != std::string::npos)
            return true;
    }
    return false;
}

class SharedMemory {
public:
    explicit SharedMemory(size_t bytes) {
        void* start = ftruncate(file.get(), static_cast<off_t>(bytes)) != 0
                          ? MAP_FAILED
                          : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
        if (start == MAP_FAILED)
            throw_errno("cannot make the guest's memory");
        all = {static_cast<char*>(start), bytes};
    }
    SharedMemory(const SharedMemory&) = delete;
    SharedMemory& operator=(const SharedMemory&) = delete;
    ~SharedMemory() { munmap(all.data(), all.size()); }

    std::span<char> part(uint64_t start, uint64_t end) const {
        if (start > end || end > all.size())
            throw std::runtime_error{"the kernel has named memory that it does not have"};
        return all.subspan(start, end - start);
    }

    const Descriptor file = make_memory_file();
    std::span<char> all;
};

} // namespace

class Guest::Machine {
public:
    Machine(const BootRequest& request, const std::shared_ptr<const trace::KernelImage>& kernel)
        : cancel_{request.cancel}, memory_{request.hardware.memory_mib << 20},
          image_{search_image(request)}, qemu_{with_doorbell(request.hardware),
                                               {image_, BootMedium::Kind::search}} {
        // In a pipe of packets that holds just one, the guest's second write waits for our read.
        if (fcntl(doorbell_.writer.get(), F_SETPIPE_SZ, PAGE_BYTES) < 0 ||
            fcntl(doorbell_.writer.get(), F_SETFL, O_DIRECT) != 0)
            throw_errno("cannot make the explorer's doorbell");
        doorbell_.writer.close();
        qemu_.qmp().execute("cont");

        uint64_t mailbox_page = 0;
        for (size_t byte = 0; byte < sizeof(uint32_t) && await_start(); byte++)
            mailbox_page |= uint64_t{take_byte()} << 8 * byte;
        if (!await_start())
            return;
        const uint64_t start = mailbox_page * PAGE_BYTES;
        mailbox = reinterpret_cast<Mailbox*>(memory_.part(start, start + sizeof(Mailbox)).data());
        for (const exploration::Range& range :
             std::span{mailbox->ranges}.first(mailbox->range_count)) {
            const std::span<char> part = memory_.part(range.start, range.end);
            for (size_t offset = 0; offset < part.size(); offset += PAGE_BYTES) {
                const auto page = part.subspan(offset, std::min(PAGE_BYTES, part.size() - offset));
                snapshot_.push_back(
                    {page, contents_.emplace(page.begin(), page.end()).first->data()});
            }
        }
        judge.emplace(kernel, memory_.all);
    }

    Result run(const exploration::Plan& plan) {
        if (mailbox == nullptr)
            return Result::cancelled;
        core_.before_turn();
        restore();
        mailbox->policy = plan.policy;
        mailbox->turn_count = static_cast<uint32_t>(plan.turns.size());
        std::copy(plan.turns.begin(), plan.turns.end(), mailbox->turns);
        mailbox->chances.met_count = 0;
        mailbox->chances.twist_count = static_cast<uint32_t>(plan.twists.size());
        std::copy(plan.twists.begin(), plan.twists.end(), mailbox->chances.twists);
        take_byte();
        take_byte();
        const Result result = await_doorbell(LONGEST_STEP);
        return result == Result::judged && !judge->read(*mailbox) ? Result::unreadable : result;
    }

    std::span<char> memory() const { return memory_.all; }

    Mailbox* mailbox = nullptr;
    std::optional<exploration::Judge> judge;

private:
    struct Saved {
        std::span<char> place;
        const char* bytes;
    };

    static Descriptor search_image(const BootRequest& request) {
        BootSettings settings{request.hardware.arch, request.boot_options,
                              request.commands_with("schedule search\n"), true};
        settings.options += {"unattended", "seed=0"};
        return prepare_replay_image(request.build.replay_image(settings.arch), settings);
    }

    Hardware with_doorbell(Hardware hardware) const {
        hardware.inherited = {memory_.file.get(), doorbell_.writer.get()};
        hardware.more_arguments +=
            {"-object",
             fmt::format("memory-backend-file,id=ram,size={}M,share=on,mem-path={}",
                         hardware.memory_mib, memory_.file.path()),
             "-machine",
             "memory-backend=ram",
             "-add-fd",
             fmt::format("fd={},set=1", doorbell_.writer.get()),
             "-chardev",
             "file,id=doorbell,path=/dev/fdset/1,append=on",
             "-device",
             fmt::format("isa-debugcon,chardev=doorbell,iobase={}", exploration::DOORBELL_PORT)};
        return hardware;
    }

    // Writing only what has changed leaves the rest in the cache of QEMU's core too.
    void restore() const {
        for (const auto& [place, bytes] : snapshot_) {
            if (std::memcmp(place.data(), bytes, place.size()) != 0)
                std::memcpy(place.data(), bytes, place.size());
        }
    }

    uint8_t take_byte() const {
        uint8_t byte = 0;
        while (read(doorbell_.reader.get(), &byte, 1) < 0 && errno == EINTR) {
        }
        return byte;
    }

    // Returns `judged` once the guest has rung.
    Result await_doorbell(Clock::duration patience) {
        constexpr int LOOK_MILLISECONDS = 100;
        std::optional<Clock::duration> quiet_since;
        uint32_t steps = 0;
        while (cancel_ == nullptr || !*cancel_) {
            pollfd watched[] = {{doorbell_.reader.get(), POLLIN, 0},
                                {qemu_.serial_output(), POLLIN, 0},
                                {qemu_.qmp().descriptor(), POLLIN, 0}};
            poll(watched, std::size(watched), LOOK_MILLISECONDS);
            if ((watched[0].revents & POLLIN) != 0)
                return Result::judged;
            if (watched[1].revents != 0 && console_.size() < PAGE_BYTES * PAGE_BYTES)
                console_ += read_some(qemu_.serial_output());
            if (watched[2].revents != 0)
                qemu_.qmp().receive();
            const bool has_crashed = mailbox == nullptr && has_crash_report(console_);
            if (watched[0].revents != 0 || qemu_.qmp().take_shutdown_reason() || has_crashed)
                return Result::unreadable;

            const uint32_t steps_now = mailbox != nullptr ? mailbox->outcome.step_count : 0;
            if (!quiet_since || steps_now != steps)
                quiet_since = qemu_.cpu_time();
            steps = steps_now;
            if (qemu_.cpu_time() - *quiet_since > patience)
                return Result::silent;
        }
        return Result::cancelled;
    }

    bool await_start() {
        const Result result = await_doorbell(LONGEST_BOOT);
        if (result == Result::judged || result == Result::cancelled)
            return result == Result::judged;
        std::string text = "the kernel did not get as far as the commands";
        for (const std::string& line :
             trace::ConsoleLines{}.feed(console_ + "\n" + qemu_.complaints() + "\n"))
            text += line.empty() || line.find(ktr::MARK) != std::string::npos ? "" : "\n  " + line;
        throw FailedStart{text};
    }

    const std::atomic<bool>* cancel_;
    SharedMemory memory_;
    Pipe doorbell_ = make_pipe();
    Descriptor image_;
    Qemu qemu_;
    SharedCore core_{qemu_.id()};
    std::string console_;
    std::vector<Saved> snapshot_; // page by page
    // Most pages hold only zeros. With one copy of that, the rest fits in the processor's cache.
    std::set<std::string> contents_;
};

Guest::Guest(const BootRequest& request)
    : request_{request}, kernel_{trace::KernelImage::load(
                             request.build.kernel(request.hardware.arch))} {
    if (request.hardware.memory_mib < LEAST_SHARED_MIB ||
        request.hardware.memory_mib > MOST_SHARED_MIB)
        throw std::runtime_error{
            fmt::format("a search needs --mem from {} to {}", LEAST_SHARED_MIB, MOST_SHARED_MIB)};
    if (request.hardware.firmware != "bios")
        throw std::runtime_error{"a search boots only with --firmware bios"};
    machine_ = std::make_unique<Machine>(request_, kernel_);
}

Guest::~Guest() = default;

Guest::Result Guest::run(const exploration::Plan& plan) {
    if (needs_boot_) {
        machine_.reset();
        machine_ = std::make_unique<Machine>(request_, kernel_);
    }
    const Result result = machine_->run(plan);
    needs_boot_ = result != Result::judged || judge().execution().outcome.needs_boot != 0;
    return result;
}

void Guest::stop() {
    machine_.reset();
    needs_boot_ = true;
}

const exploration::Judge& Guest::judge() const {
    return *machine_->judge;
}

std::span<char> Guest::memory() const {
    return machine_->memory();
}

std::vector<exploration::Step> Guest::steps_so_far() const {
    const Mailbox& mailbox = *machine_->mailbox;
    return {mailbox.steps,
            mailbox.steps + std::min(mailbox.outcome.step_count, exploration::MOST_STEPS)};
}

} // namespace darter
