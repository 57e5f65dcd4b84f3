#include "tests/kernel/fs_rig.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <mutex>

#include "kernel/fs/buffer.h"
#include "kernel/lib/format.h"
#include "kernel/sched/scheduler.h"
#include "tests/support/process.h"

namespace {

namespace files = std::filesystem;

constexpr size_t MOST_STICKS = 50'000;
const std::string ZERO_SECTOR(SECTOR_BYTES, '\0');

Disk disk_table[MOST_STICKS];
size_t first_live_disk = 0;
size_t disks_used = 0;
std::recursive_mutex disk_mutex;
const FrameSink* disk_sink = nullptr;

rig::Stick& stick_of(const Disk& disk) {
    return *static_cast<rig::Stick*>(disk.driver);
}

IoStatus health_of(const Disk& disk) {
    if (!disk_present(disk))
        return IoStatus::unplugged;
    const rig::Stick& stick = stick_of(disk);
    if (const auto hook = stick.before_step) // a copy, since it may remove itself
        hook();
    return stick.steps.size() >= stick.fail_from_step ? IoStatus::failed : IoStatus::ok;
}

support::Result run_tool(const support::Arguments& command) {
    return support::run(command, {.environment = {"LC_ALL=C.UTF-8", "MTOOLS_SKIP_CHECK=1",
                                                  "PATH=/usr/sbin:/sbin:/usr/bin:/bin"}});
}

void must_run(const support::Arguments& command) {
    using support::operator+;
    const support::Result result = run_tool(support::Arguments{"env"} + command);
    if (result.status != 0)
        throw std::runtime_error{command[0] + ": " + result.out + result.err};
}

std::string save_volume(const rig::Image& image, const std::string& path) {
    std::ofstream file{path, std::ios::binary};
    for (const auto& [sector, bytes] : image.sectors) {
        if (sector >= rig::Image::START)
            file.seekp(static_cast<int64_t>((sector - rig::Image::START) * SECTOR_BYTES)) << bytes;
    }
    file.close();
    files::resize_file(path, uint64_t{image.volume_sectors} * SECTOR_BYTES);
    return path;
}

} // namespace

// ---- In place of the kernel's own ----

const BootOptions& boot_options() {
    return rig::options;
}

void thread_set_priority(Thread& thread, int priority) {
    thread.priority = priority;
}

void drain_set_disk_sink(const FrameSink& sink) {
    disk_sink = &sink;
}

Span<Disk> disks() {
    while (first_live_disk < disks_used && !disk_present(disk_table[first_live_disk]))
        first_live_disk++;
    return {&disk_table[first_live_disk], disks_used - first_live_disk};
}

bool disks_can_arrive() {
    return false;
}

bool disks_wait_for_more(size_t /*known*/, Duration /*timeout*/) {
    return false;
}

bool disks_wait_until_settled(Duration /*timeout*/) {
    return true;
}

bool disk_present(const Disk& disk) {
    return !disk.unplugged.load(relaxed);
}

bool disk_take_over(Disk& disk) {
    return disk.taken_over = disk_present(disk);
}

IoStatus disk_read(Disk& disk, uint64_t sector, Span<uint8_t> bytes) {
    const std::lock_guard guard{disk_mutex};
    if (!disk_present(disk))
        return IoStatus::unplugged;
    EXPECT_LE(sector + bytes.size() / SECTOR_BYTES, disk.sectors);
    stick_of(disk).read_requests++;
    const auto& sectors = stick_of(disk).image.sectors;
    for (size_t done = 0; done < bytes.size(); done += SECTOR_BYTES) {
        const auto found = sectors.find(sector++);
        memcpy(&bytes[done], (found != sectors.end() ? found->second : ZERO_SECTOR).data(),
               SECTOR_BYTES);
    }
    return IoStatus::ok;
}

IoStatus disk_write(Disk& disk, uint64_t sector, Span<const uint8_t> bytes) {
    const std::lock_guard guard{disk_mutex};
    rig::Stick& stick = stick_of(disk);
    stick.write_requests++;
    for (size_t done = 0; done < bytes.size(); done += SECTOR_BYTES, sector++) {
        if (health_of(disk) != IoStatus::ok)
            return health_of(disk);
        // Not even the boot sector has a reason to change.
        EXPECT_GT(sector, rig::Image::START);
        EXPECT_LT(sector, rig::Image::START + stick.image.volume_sectors);
        stick.steps.push_back(
            {sector, {reinterpret_cast<const char*>(&bytes[done]), SECTOR_BYTES}});
        stick.image.sectors[sector] = stick.steps.back().bytes;
    }
    return IoStatus::ok;
}

IoStatus disk_flush(Disk& disk) {
    const std::lock_guard guard{disk_mutex};
    const IoStatus status = health_of(disk);
    if (status == IoStatus::ok)
        stick_of(disk).steps.push_back({});
    return status;
}

namespace rig {

BootOptions options{.volume = Image::SERIAL};

const FrameSink& alq() {
    return *disk_sink;
}

Image Image::make(int bits, const Tree& tree) {
    Image image{bits, bits == 16 ? 4400U : 67000U, {}};
    const support::TemporaryFolder folder;
    const std::string volume = save_volume(image, folder / "volume");
    must_run({"mkfs.fat", "-F", std::to_string(bits), "-s1", "-nDARTER", "-i12345678", volume});

    files::create_directory(folder / "tree");
    support::Arguments copy{"mcopy", "-s", "-i", volume};
    for (const auto& [path, contents] : tree) {
        if (path.back() == '/')
            files::create_directory(folder / ("tree/" + path));
        else
            support::write_file(folder / ("tree/" + path), contents);
        if (path.find('/') >= path.size() - 1)
            copy.push_back(folder / ("tree/" + path.substr(0, path.find('/'))));
    }
    copy.emplace_back("::");
    must_run(copy);

    const std::string bytes = support::read_file(volume);
    for (size_t at = 0; at < bytes.size(); at += SECTOR_BYTES) {
        if (bytes.compare(at, SECTOR_BYTES, ZERO_SECTOR) != 0)
            image.sectors[START + at / SECTOR_BYTES] = bytes.substr(at, SECTOR_BYTES);
    }
    const int64_t mbr = -int64_t{START * SECTOR_BYTES};
    image.poke(mbr + 446 + 4, 1, 0x0c);
    image.poke(mbr + 446 + 8, 4, START);
    image.poke(mbr + 446 + 12, 4, image.volume_sectors);
    image.poke(mbr + 510, 2, 0xaa55);
    return image;
}

uint32_t Image::peek(int64_t offset, size_t bytes) const {
    const uint64_t at = START * SECTOR_BYTES + offset;
    uint32_t value = 0;
    memcpy(&value, &sectors.at(at / SECTOR_BYTES)[at % SECTOR_BYTES], bytes);
    return value;
}

void Image::poke(int64_t offset, size_t bytes, uint32_t value) {
    const uint64_t at = START * SECTOR_BYTES + offset;
    std::string& sector = sectors.try_emplace(at / SECTOR_BYTES, ZERO_SECTOR).first->second;
    memcpy(&sector[at % SECTOR_BYTES], &value, bytes);
}

int64_t Image::find(const std::string& text) const {
    for (const auto& [sector, bytes] : sectors) {
        if (const size_t at = bytes.find(text); at != std::string::npos)
            return static_cast<int64_t>((sector - START) * SECTOR_BYTES + at);
    }
    throw std::runtime_error{"the image does not hold " + text};
}

int64_t Image::table_entry(uint32_t cluster) const {
    constexpr int64_t RESERVED_SECTORS = 14;
    return static_cast<int64_t>(peek(RESERVED_SECTORS, 2) * SECTOR_BYTES) + cluster * bits / 8;
}

Tree Image::read_with_mtools() const {
    const support::TemporaryFolder folder;
    const std::string top = folder / "tree/";
    files::create_directory(top);
    must_run({"mcopy", "-s", "-i", save_volume(*this, folder / "volume"), "::*", top});
    Tree tree;
    for (const auto& entry : files::recursive_directory_iterator{top}) {
        const std::string path = entry.path().string().substr(top.size());
        if (entry.is_directory())
            tree[path + "/"] = "";
        else
            tree[path] = support::read_file(entry.path());
    }
    return tree;
}

std::string Image::fsck_complaints() const {
    const support::TemporaryFolder folder;
    const auto result = run_tool({"env", "fsck.fat", "-n", save_volume(*this, folder / "volume")});
    // A clean volume gets the program's version and a summary.
    const bool clean = result.status == 0 && support::lines_of(result.out).size() == 2;
    return clean ? "" : "fsck.fat: " + result.out + result.err;
}

Stick::Stick(Image contents) : image(std::move(contents)), number(disks_used++) {
    Disk& disk = disk_table[number];
    disk.sector_bytes = SECTOR_BYTES;
    disk.sectors = Image::START + image.volume_sectors + 100;
    disk.driver = this;
    format_text(disk.name, "stick");
}

Stick::~Stick() {
    unplug();
}

void Stick::unplug() const {
    disk_table[number].unplugged.store(true, relaxed);
}

Error put(const std::string& path, const std::string& contents, OpenMode mode) {
    File* opened = TRY(vfs_open(path.c_str(), OpenMode::write | OpenMode::create | mode));
    const FileGuard file{opened};
    Span<const uint8_t> bytes{reinterpret_cast<const uint8_t*>(contents.data()), contents.size()};
    while (!bytes.empty())
        bytes = bytes.subspan(TRY(file->write(bytes)));
    return file->sync();
}

Error get(const std::string& path, std::string& contents, OpenMode mode) {
    File* opened = TRY(vfs_open(path.c_str(), OpenMode::read | mode));
    const FileGuard file{opened};
    contents.clear();
    uint8_t bytes[3001]; // so that reads start and end inside sectors
    while (const size_t count = TRY(file->read(bytes)))
        contents.append(reinterpret_cast<const char*>(bytes), count);
    return Error::none;
}

// NOLINTNEXTLINE(misc-no-recursion): a path's length bounds it.
Error read_tree(const std::string& top, Tree& tree, const std::string& below) {
    File* opened = TRY(vfs_open((top + "/" + below).c_str(), OpenMode::read));
    const FileGuard directory{opened};
    const std::string base = top + "/";
    Error first = Error::none;
    DirectoryEntry entry;
    while (TRY(directory->read_directory(entry))) {
        const bool is_directory = entry.status.type == FileType::directory;
        const std::string path = below + entry.name + (is_directory ? "/" : "");
        std::string& contents = tree[path];
        const Error error = is_directory ? read_tree(top, tree, path) : get(base + path, contents);
        if (first == Error::none)
            first = error;
    }
    return first;
}

} // namespace rig
