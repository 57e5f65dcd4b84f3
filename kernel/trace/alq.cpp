#include "kernel/trace/alq.h"

#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/fs/fat/boot_volume.h"
#include "kernel/fs/numbered_file.h"
#include "kernel/lib/string.h"
#include "kernel/trace/drain.h"

namespace {

// Left over when the disk fills up, for the stream's last frames: they count what it did not get.
constexpr size_t ROOM_FOR_ENDING = 4 * KIB;

char path[NUMBERED_PATH_BYTES];
File* file = nullptr;
fat::Volume* remounted = nullptr; // after a panic, in place of `file`
uint32_t largest_size = 0;        // that the disk had room for, when it was last asked

// The queue holds the file's bytes from `flushed` up to `queued`. Each moves in a single store, so
// that they make sense wherever a panic stops the drain.
uint8_t queue[MOST_UNFLUSHED_BYTES];
Atomic<uint32_t> flushed;
Atomic<uint32_t> queued;
bool full = false;
bool failed = false;

void alq_close() {
    File* closing = file;
    file = nullptr;
    if (remounted == nullptr)
        closing->release();
}

// A full disk must not collect empty traces.
Error create_file_with_room() {
    file = TRY(create_numbered_file("TRACE", "KTR", path));
    largest_size = file->room();
    if (largest_size >= 2 * ROOM_FOR_ENDING)
        return Error::none;
    alq_close();
    TRY(vfs_unlink(path));
    return Error::no_space;
}

bool alq_open() {
    flushed.store(0, relaxed);
    queued.store(0, relaxed);
    full = failed = false;
    remounted = nullptr;
    const Error error = create_file_with_room();
    if (error == Error::none)
        kprintf("ktr: writing %s\n", path);
    else if (error == Error::no_device)
        kprintf("ktr: no USB disk has the DARTER partition that Darter booted from\n");
    else
        kprintf("ktr: cannot start a trace on /disk: %s\n", error_text(error));
    return error == Error::none;
}

bool alq_write(Span<const char> frame) {
    const uint32_t end = queued.load(relaxed);
    const size_t waiting = end - flushed.load(relaxed);
    KASSERT(waiting + frame.size() <= sizeof(queue), "alq: the queue has not been flushed");
    // Once for each flush, since asking means waiting for whoever else uses the disk.
    if (waiting == 0 && remounted == nullptr)
        largest_size = end + min(file->room(), UINT32_MAX - end);
    if (failed)
        return false;
    if (uint64_t{end} + frame.size() + (full ? 0 : ROOM_FOR_ENDING) > largest_size) {
        if (!full)
            kprintf("ktr: the disk is full; %s keeps what it has\n", path);
        full = true;
        return false;
    }
    memcpy(&queue[waiting], frame.data(), frame.size());
    queued.store(end + frame.size(), release); // a panic must not find half a frame
    return true;
}

Error append(uint32_t offset, Span<const uint8_t> bytes) {
    if (remounted != nullptr)
        return fat::Node::write_after_panic(*remounted, &path[strlen("/disk/")], offset, bytes);
    // Another writer may have taken the room. Half a frame would read as damage.
    if (bytes.size() > file->room())
        return Error::no_space;
    while (!bytes.empty())
        bytes = bytes.subspan(TRY(file->write(bytes)));
    return file->sync();
}

bool succeeded(Error error) {
    if (error != Error::none) {
        failed = true;
        kprintf("ktr: cannot write %s: %s\n", path, error_text(error));
    }
    return !failed;
}

bool alq_flush() {
    const uint32_t start = flushed.load(relaxed);
    const uint32_t end = queued.load(relaxed);
    if (failed || !succeeded(append(start, {queue, end - start})))
        return false;
    flushed.store(end, relaxed);
    return true;
}

bool alq_take_over() {
    if (failed || file == nullptr)
        return false;
    const Result<fat::Volume*> volume = boot_volume_remount_after_panic();
    remounted = volume.value();
    return succeeded(volume.error());
}

constexpr FrameSink DISK_SINK{alq_open, alq_write, alq_flush, alq_close, alq_take_over};

} // namespace

void alq_init() {
    drain_set_disk_sink(DISK_SINK);
}
