// The system calls that take a descriptor. docs/processes.md lists their arguments.

#include "kernel/mm/page.h"
#include "kernel/proc/pipe.h"
#include "kernel/proc/system_call.h"

static_assert(MAX_NAME_BYTES == NAME_BYTES);
static_assert(T_FILE == int{static_cast<uint8_t>(FileType::regular)} &&
              T_DIR == int{static_cast<uint8_t>(FileType::directory)} &&
              T_PIPE == int{static_cast<uint8_t>(FileType::pipe)} &&
              T_DEVICE == int{static_cast<uint8_t>(FileType::device)});

namespace {

// Files work on kernel memory, so a read or a write goes through one of these, a page at a time.
struct TransferPage : Pinned {
    const PhysAddr page = page_alloc();

    [[gnu::always_inline]] ~TransferPage() {
        if (page)
            page_release(page);
    }

    Result<Span<uint8_t>> up_to(size_t bytes) const {
        if (!page)
            return Error::no_memory;
        return Span{static_cast<uint8_t*>(arch::to_virtual(page)), min(bytes, PAGE_BYTES)};
    }
};

// While one thread sleeps in a file, another may close its descriptor.
struct FileHold : Pinned {
    [[gnu::always_inline]] explicit FileHold(File& held) : file(held) { file.hold(); }
    [[gnu::always_inline]] ~FileHold() { file.release(); }

    File& file;
};

Result<size_t> read_piece(AddressSpace& space, File& file, VirtAddr to, size_t most) {
    const TransferPage page;
    const Span<uint8_t> buffer = TRY(page.up_to(most));
    // What is read from a pipe cannot be put back, so look at the destination first.
    TRY(prepare_copy_out(space, to, buffer.size()));
    const size_t got = TRY(file.read(buffer));
    TRY(copy_out(space, to, buffer.data(), got));
    return got;
}

Result<size_t> write_piece(AddressSpace& space, File& file, VirtAddr from, size_t most) {
    const TransferPage page;
    const Span<uint8_t> buffer = TRY(page.up_to(most));
    TRY(copy_in(space, buffer.data(), from, buffer.size()));
    return file.write(buffer);
}

// The loop of read(fd, to, bytes) and write(fd, from, bytes). It stops after a piece of fewer than
// `enough` bytes. An error that comes after some progress is left for the next call to meet.
template <auto MovePiece>
[[gnu::always_inline]] inline CallResult transfer(Process& process, const CallArguments& arguments,
                                                  size_t enough) {
    File& file = *TRY(process.descriptors.get(arguments.integer(0)));
    const FileHold hold{file};
    const size_t wanted = arguments.size(2);
    size_t done = 0;
    while (done < wanted && !process_killed(process)) {
        const Result<size_t> moved =
            MovePiece(process.program.space, file, arguments.address(1) + done, wanted - done);
        if (!moved.ok() && done == 0)
            return moved.error();
        done += moved.value();
        if (moved.value() < enough)
            break;
    }
    return static_cast<intptr_t>(done);
}

CallResult sys_read(Process& process, const CallArguments& arguments) {
    // Only a file can fill a whole page. Asking a pipe or the console for more might block.
    return transfer<read_piece>(process, arguments, PAGE_BYTES);
}
SYSTEM_CALL(read, SYS_read);

CallResult sys_write(Process& process, const CallArguments& arguments) {
    return transfer<write_piece>(process, arguments, 1);
}
SYSTEM_CALL(write, SYS_write);

CallResult sys_close(Process& process, const CallArguments& arguments) {
    TRY(process.descriptors.get(arguments.integer(0)));
    process.descriptors.replace(arguments.integer(0), nullptr);
    return Error::none;
}
SYSTEM_CALL(close, SYS_close);

CallResult sys_dup(Process& process, const CallArguments& arguments) {
    File& file = *TRY(process.descriptors.get(arguments.integer(0)));
    const int copy = TRY(process.descriptors.find_free());
    process.descriptors.share(copy, file);
    return copy;
}
SYSTEM_CALL(dup, SYS_dup);

CallResult sys_dup2(Process& process, const CallArguments& arguments) {
    File& file = *TRY(process.descriptors.get(arguments.integer(0)));
    const int copy = arguments.integer(1);
    if (!Descriptors::in_range(copy))
        return Error::bad_descriptor;
    process.descriptors.share(copy, file);
    return copy;
}
SYSTEM_CALL(dup2, SYS_dup2);

CallResult sys_pipe(Process& process, const CallArguments& arguments) {
    const int reading = TRY(process.descriptors.find_free());
    const int writing = TRY(process.descriptors.find_free(reading + 1));
    const int both[] = {reading, writing};
    TRY(copy_out(process.program.space, arguments.address(0), both, sizeof both));
    const PipeEnds ends = TRY(pipe_create());
    process.descriptors.replace(reading, ends.reading);
    process.descriptors.replace(writing, ends.writing);
    return Error::none;
}
SYSTEM_CALL(pipe, SYS_pipe);

stat for_user(FileStatus status) {
    return {static_cast<uint32_t>(status.type), status.size};
}

CallResult sys_fstat(Process& process, const CallArguments& arguments) {
    const stat status = for_user(TRY(process.descriptors.get(arguments.integer(0)))->status());
    return copy_out(process.program.space, arguments.address(1), &status, sizeof status);
}
SYSTEM_CALL(fstat, SYS_fstat);

CallResult sys_fsync(Process& process, const CallArguments& arguments) {
    return TRY(process.descriptors.get(arguments.integer(0)))->sync();
}
SYSTEM_CALL(fsync, SYS_fsync);

CallResult sys_readdir(Process& process, const CallArguments& arguments) {
    File& directory = *TRY(process.descriptors.get(arguments.integer(0)));
    TRY(prepare_copy_out(process.program.space, arguments.address(1), sizeof(dirent)));
    DirectoryEntry entry;
    if (!TRY(directory.read_directory(entry)))
        return 0;
    dirent result{for_user(entry.status), {}};
    copy_text(result.name, entry.name);
    TRY(copy_out(process.program.space, arguments.address(1), &result, sizeof result));
    return 1;
}
SYSTEM_CALL(readdir, SYS_readdir);

} // namespace
