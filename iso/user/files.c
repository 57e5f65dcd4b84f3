// files COUNT: the `files` workload. It writes COUNT files in a new directory, reads each one back
// from the disk itself, not from the buffer cache, and removes them all.

#include "user.h"

enum { FILE_BYTES = 1024, MOST_DIRECTORIES = 100 };

static char directory[32];

static const char* path_of(int file) {
    static char path[64];
    snprintf(path, sizeof(path), "%s/file-%d.txt", directory, file);
    return path;
}

static void fill(char* bytes, int file) {
    for (int i = 0; i < FILE_BYTES; i++)
        bytes[i] = (char)('a' + (file + i + i / 26) % 26);
}

// A directory that exists is not ours: another run is using it, or was cut short.
static int make_directory(const char* parent) {
    for (int number = 0;; number++) {
        snprintf(directory, sizeof(directory), "%s/files-%d", parent, number);
        const int result = mkdir(directory);
        if (result >= 0 || number == MOST_DIRECTORIES)
            return result;
        const int existing = open(directory, O_RDONLY);
        if (existing < 0)
            return result;
        close(existing);
    }
}

static bool write_file(int file) {
    char bytes[FILE_BYTES];
    fill(bytes, file);
    const char* path = path_of(file);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL);
    if (failed(fd, path))
        return false;
    const bool written =
        !failed(write_all(fd, bytes, FILE_BYTES), path) && !failed(fsync(fd), path);
    close(fd);
    return written;
}

static bool check_file(int file) {
    char expected[FILE_BYTES];
    char bytes[FILE_BYTES];
    fill(expected, file);
    const char* path = path_of(file);
    const int fd = open(path, O_RDONLY | O_DIRECT);
    if (failed(fd, path))
        return false;
    const long count = read(fd, bytes, FILE_BYTES);
    close(fd);
    if (failed(count, path))
        return false;
    const bool same = count == FILE_BYTES && memcmp(bytes, expected, FILE_BYTES) == 0;
    if (!same)
        dprintf(STDERR, "files: %s does not hold what was written\n", path);
    return same;
}

int main(int argc, char** argv) {
    const int count = argc == 2 ? parse_count(argv[1]) : -1;
    if (count < 0)
        usage("COUNT, from 0 to " LARGEST_COUNT);
    const int on_disk = make_directory("/disk");
    if (on_disk < 0) {
        printf("files: /disk: %s; using RAM, so there will be no io or bus events\n",
               strerror(on_disk));
        if (failed(make_directory(""), directory))
            return 1;
    }

    bool good = true;
    int started = 0;
    while (good && started < count)
        good = write_file(started++);
    for (int file = 0; good && file < count; file++)
        good = check_file(file);

    // After a failure the last file may be missing. Any that stays keeps the directory too.
    for (int file = 0; file < started; file++)
        unlink(path_of(file));
    if (failed(unlink(directory), directory) || !good)
        return 1;
    printf("files: wrote, read back and removed %d files in %s\n", count, directory);
    return 0;
}
