// The block layer: the table of disks, and the way of a request from its caller to a driver. The
// queue is the disk's mutex, so a request runs in its caller's thread from start to end.

#include "kernel/drivers/block.h"

#include "arch/clock.h"
#include "kernel/base/kprintf.h"
#include "kernel/lib/format.h"
#include "kernel/sched/sleep.h"
#include "ktr/event.h"
#include "ktr/mute.h"

KTR_EVENT(io, queued, "REQ=%u DISK=%u OP=%s BLOCK=%llu SIZE=%zu", uint32_t, uint32_t, const char*,
          uint64_t, size_t);
KTR_EVENT(io, started, "REQ=%u DISK=%u OP=%s BLOCK=%llu SIZE=%zu", uint32_t, uint32_t, const char*,
          uint64_t, size_t);
KTR_EVENT(io, done, "REQ=%u DISK=%u STATUS=%s BLOCK=%llu SIZE=%zu", uint32_t, uint32_t, const char*,
          uint64_t, size_t);

namespace {

constexpr size_t MAX_DISKS = 128;

Spinlock table_lock{"disks"}; // guards these four
Disk table[MAX_DISKS];
size_t disk_count;
uint32_t searches;
bool some_bus_watches;

Atomic<uint32_t> last_request_id;

// The trace's own requests take no number, so a gap in the numbers always means lost events.
uint32_t next_request_id() {
    return trace_muted() ? 0 : last_request_id.fetch_add(1, relaxed) + 1; // orders nothing
}

const char* describe(IoRequest::Kind kind) {
    constexpr const char* NAMES[] = {"read", "write", "flush"};
    return NAMES[static_cast<size_t>(kind)];
}

bool fits(const Disk& disk, const IoRequest& request) {
    return request.bytes.size() % disk.sector_bytes == 0 && request.sector <= disk.sectors &&
           request.bytes.size() / disk.sector_bytes <= disk.sectors - request.sector;
}

// Under `darter explore --faults` any request may fail. A write that fails may have been done.
IoStatus perform_or_fail(Disk& disk, const IoRequest& request) {
    static constexpr const char* READ[] = {"disk_read fails"};
    static constexpr const char* WRITE[] = {"disk_write fails", "disk_write fails, yet is done"};
    static constexpr const char* FLUSH[] = {"disk_flush fails"};
    constexpr Span<const char* const> TWISTS[] = {READ, WRITE, FLUSH};
    CHECK_HOOK(disk_requested, describe(request.kind), request.sector);
    const uint32_t outcome =
        CHECK_HOOK(chance, Chance::disk_request, TWISTS[static_cast<size_t>(request.kind)]);
    const IoStatus status = outcome == 1 ? IoStatus::failed : disk.perform(disk.driver, request);
    return outcome != 0 && status == IoStatus::ok ? IoStatus::failed : status;
}

IoStatus disk_submit(Disk& disk, const IoRequest& request) {
    if (!fits(disk, request))
        return IoStatus::bad_request;
    if (disk.taken_over)
        return disk.perform(disk.driver, request);
    const char* operation = describe(request.kind);
    const size_t size = request.bytes.size();

    KTR_LOG(io_queued, request.id, disk.number, operation, request.sector, size);
    const MutexGuard guard{disk.busy};
    KTR_LOG(io_started, request.id, disk.number, operation, request.sector, size);
    const IoStatus status =
        disk_present(disk) ? perform_or_fail(disk, request) : IoStatus::unplugged;
    if (status == IoStatus::unplugged)
        disk.unplugged.store(true, relaxed); // see disk_present()
    KTR_LOG(io_done, request.id, disk.number, describe(status), request.sector, size);
    return status;
}

} // namespace

const char* describe(IoStatus status) {
    constexpr const char* NAMES[] = {"ok", "bad-request", "write-protected", "failed", "unplugged"};
    return NAMES[static_cast<size_t>(status)];
}

Span<Disk> disks() {
    const SpinGuard guard{table_lock};
    return {table, disk_count};
}

bool disks_wait_until_settled(Duration timeout) {
    const Deadline deadline{timeout};
    const SpinGuard guard{table_lock};
    while (searches != 0 && !deadline.passed())
        ssleep(&searches, table_lock, "disk search", deadline.remaining());
    return searches == 0;
}

bool disks_can_arrive() {
    const SpinGuard guard{table_lock};
    return some_bus_watches || searches != 0;
}

bool disks_wait_for_more(size_t known, Duration timeout) {
    const Deadline deadline{timeout};
    const SpinGuard guard{table_lock};
    while (disk_count == known && !deadline.passed())
        ssleep(&disk_count, table_lock, "late disk", deadline.remaining());
    return disk_count != known;
}

bool disk_present(const Disk& disk) {
    return !disk.unplugged.load(relaxed); // disk.busy orders it against the driver's work
}

IoStatus disk_read(Disk& disk, uint64_t sector, Span<uint8_t> bytes) {
    return disk_submit(disk, {IoRequest::Kind::read, next_request_id(), sector, bytes});
}

IoStatus disk_write(Disk& disk, uint64_t sector, Span<const uint8_t> bytes) {
    const Span<uint8_t> only_read{const_cast<uint8_t*>(bytes.data()), bytes.size()};
    return disk_submit(disk, {IoRequest::Kind::write, next_request_id(), sector, only_read});
}

IoStatus disk_flush(Disk& disk) {
    return disk_submit(disk, {IoRequest::Kind::flush, next_request_id(), 0, {}});
}

bool disk_take_over(Disk& disk) {
    disk.taken_over = disk_present(disk) && disk.take_over(disk.driver);
    return disk.taken_over;
}

Disk* disk_attach(const DiskInfo& info) {
    const SpinGuard guard{table_lock};
    if (disk_count == MAX_DISKS) {
        kprintf("disk: %zu disks have been plugged in; reboot to use more\n", MAX_DISKS);
        return nullptr;
    }
    Disk& disk = table[disk_count];
    static_cast<DiskInfo&>(disk) = info;
    disk.number = disk_count++;
    format_text(disk.name, "disk%u", disk.number);
    wakeup(&disk_count);
    return &disk;
}

void disk_detach(Disk& disk) {
    const MutexGuard guard{disk.busy};
    disk.unplugged.store(true, relaxed); // see disk_present()
}

void disks_search_begin() {
    const SpinGuard guard{table_lock};
    searches++;
}

void disks_search_end(bool keeps_watching) {
    const SpinGuard guard{table_lock};
    some_bus_watches |= keeps_watching;
    searches--;
    wakeup(&searches);
}
