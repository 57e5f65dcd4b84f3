#include "kernel/fs/numbered_file.h"

#include "kernel/lib/format.h"
#include "kernel/lib/string.h"

namespace {

constexpr uint32_t NUMBERS = 1000;
constexpr size_t DIGITS = 3;

Result<uint32_t> next_number(const char* stem, const char* extension) {
    char pattern[NUMBERED_PATH_BYTES];
    format_text(pattern, "%s???.%s", stem, extension);
    File* opened = TRY(vfs_open("/disk", OpenMode::read));
    const FileGuard directory{opened};
    uint32_t next = 0;
    DirectoryEntry entry;
    while (TRY(directory->read_directory(entry))) {
        if (!glob_matches(pattern, entry.name))
            continue;
        char* digits = &entry.name[strlen(stem)];
        digits[DIGITS] = '\0';
        if (uint32_t number = 0; parse_number(digits, number))
            next = max(next, number + 1);
    }
    return next;
}

} // namespace

Result<File*> create_numbered_file(const char* stem, const char* extension, Span<char> path) {
    const uint32_t first = TRY(next_number(stem, extension));
    for (uint32_t tried = 0; tried < NUMBERS; tried++) {
        format_text(path, "/disk/%s%03u.%s", stem, (first + tried) % NUMBERS, extension);
        const Result<File*> made = vfs_open(path.data(), OpenMode::write | OpenMode::create |
                                                             OpenMode::exclusive | OpenMode::alone);
        if (made.error() != Error::exists)
            return made;
    }
    return Error::no_space;
}
