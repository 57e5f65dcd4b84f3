// What the file-system tests stand on: disks in memory in place of the block layer, and mkfs.fat,
// mtools and fsck.fat as independent judges.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernel/fs/vfs.h"
#include "kernel/options.h"
#include "kernel/trace/drain.h"

namespace rig {

// Each file's contents, by its path from the top. A directory's path ends in a slash.
using Tree = std::map<std::string, std::string>;

// A whole disk, with one partition.
struct Image {
    static constexpr uint32_t START = 63; // on no boundary of the buffer cache
    static constexpr uint32_t SERIAL = 0x12345678;

    // FAT16 or FAT32, made by mkfs.fat and filled by mtools. A cluster is one sector.
    static Image make(int bits, const Tree& tree);

    // Offsets count bytes from the partition's start, and are negative before it.
    uint32_t peek(int64_t offset, size_t bytes) const;
    void poke(int64_t offset, size_t bytes, uint32_t value);
    int64_t find(const std::string& text) const;
    int64_t table_entry(uint32_t cluster) const;

    Tree read_with_mtools() const;
    std::string fsck_complaints() const;

    int bits = 0;
    uint32_t volume_sectors = 0;
    std::map<uint64_t, std::string> sectors; // the others are zeros
};

// One sector that was written, or a flush if there are no bytes.
struct Step {
    uint64_t sector;
    std::string bytes;
};

// A disk, plugged in for as long as this lives. A write outside its partition fails the test.
struct Stick : Pinned {
    explicit Stick(Image contents);
    ~Stick();
    void unplug() const;

    Image image;
    std::vector<Step> steps;
    size_t read_requests = 0;
    size_t write_requests = 0;
    size_t fail_from_step = SIZE_MAX;
    std::function<void()> before_step;
    size_t number;
};

extern BootOptions options;
const FrameSink& alq();

// Through the VFS.
Error put(const std::string& path, const std::string& contents, OpenMode mode = OpenMode::truncate);
Error get(const std::string& path, std::string& contents, OpenMode mode = OpenMode::read);
// Reads what it can, and returns the first error.
Error read_tree(const std::string& top, Tree& tree, const std::string& below = "");

} // namespace rig
