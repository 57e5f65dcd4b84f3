// The VFS, the RAM file system, the buffer cache, FAT and alq, over disks in memory.

#include <gmock/gmock.h>

#include <atomic>
#include <random>

#include "arch/arch.h"
#include "kernel/fs/fat/volume.h"
#include "kernel/fs/ramfs.h"
#include "kernel/fs/ustar.h"
#include "kernel/mm/page.h"
#include "kernel/mm/reserve.h"
#include "tests/kernel/fs_rig.h"
#include "tests/kernel/shim/machine.h"
#include "tests/support/process.h"

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
static void PrintTo(Error error, std::ostream* stream) {
    *stream << error_text(error);
}

namespace {

using rig::Image;
using rig::Stick;
using rig::Tree;
using testing::HasSubstr;
using Random = std::mt19937;

constexpr Error OK = Error::none;

std::string noise(Random& random, size_t length) {
    std::string bytes(length, '\0');
    for (char& byte : bytes)
        byte = static_cast<char>(random());
    return bytes;
}

const Tree& earlier_files() {
    static const Tree tree = [] {
        Random random{1};
        return Tree{{"FIRST.BIN", noise(random, 3000)},
                    {"SECOND.BIN", noise(random, 5000)},
                    {"TRACE004.KTR", "an earlier trace"},
                    {"empty", ""},
                    {"lower.txt", "no long name"},
                    {"notes/", ""},
                    {"notes/Grüße aus 東京.text", noise(random, 512)},
                    {"notes/" + std::string(200, 'n'), noise(random, 513)}};
    }();
    return tree;
}

const Image& fresh_image(int bits) {
    static const Image fat16 = Image::make(16, earlier_files());
    static const Image fat32 = Image::make(32, earlier_files());
    return bits == 16 ? fat16 : fat32;
}

Tree tree_at(const std::string& top) {
    Tree tree;
    EXPECT_EQ(rig::read_tree(top, tree), OK);
    return tree;
}

bool includes_earlier_files(const Tree& tree) {
    return std::includes(tree.begin(), tree.end(), earlier_files().begin(), earlier_files().end());
}

bool queue_frame(const std::string& frame) {
    return rig::alq().write({frame.data(), frame.size()});
}

// Every test gives back all the pages, and so all the vnodes and files, that it took.
class Files : public testing::Test {
protected:
    void SetUp() override {
        static std::once_flag once;
        std::call_once(once, vfs_init);
        rig::options.stamp = "";
        shim::take_console();
        pages_before_ = pages_free();
    }

    void TearDown() override { EXPECT_EQ(pages_free(), pages_before_); }

private:
    size_t pages_before_ = 0;
};

class Fat : public Files, public testing::WithParamInterface<int> {
protected:
    static const Image& image() { return fresh_image(GetParam()); }
};
INSTANTIATE_TEST_SUITE_P(, Fat, testing::Values(16, 32), testing::PrintToStringParamName());

// ---- Random operations, against a model ----

class Exercise {
public:
    Exercise(std::string top, Tree start, unsigned seed)
        : model(std::move(start)), top_(std::move(top)), random_(seed) {}

    void step() {
        const std::string path = pick_path();
        SCOPED_TRACE(path);
        switch (random_() % 6) {
        case 0:
            return make_directory(path);
        case 1:
            return remove(path);
        case 2:
            return read(path);
        default:
            return write(path);
        }
    }

    void remove_everything() {
        for (; !model.empty(); model.erase(model.rbegin()->first))
            ASSERT_EQ(vfs_unlink((top_ + model.rbegin()->first).c_str()), OK);
    }

    Tree model;

private:
    std::string pick_path() {
        // Short and long; alike in their first eight letters; just over and under a slot's length.
        static const std::vector<std::string> names = {
            "A",        "b.c",           "README.TXT",     "with space.and.dots", ".hidden",
            "naïve+é=", "thirteen-long", "fourteen--long", std::string(140, 'x'), "similar name "};
        std::vector<std::string> directories{""};
        for (const auto& [path, contents] : model) {
            if (path.back() == '/' && path.size() < 200)
                directories.push_back(path);
        }
        const std::string& directory = directories[random_() % min<size_t>(directories.size(), 4)];
        const std::string& name = names[min<size_t>(random_() % 13, names.size() - 1)];
        return directory + name + (name.back() == ' ' ? std::to_string(random_() % 12) : "");
    }

    void make_directory(const std::string& path) {
        const bool exists = model.contains(path) || model.contains(path + "/");
        ASSERT_EQ(vfs_mkdir((top_ + path).c_str()), exists ? Error::exists : OK);
        if (!exists)
            model[path + "/"] = "";
    }

    void remove(const std::string& path) {
        const auto inside = model.upper_bound(path + "/");
        Error expected = Error::not_empty;
        if (inside == model.end() || !inside->first.starts_with(path + "/"))
            expected = model.erase(path) + model.erase(path + "/") > 0 ? OK : Error::not_found;
        ASSERT_EQ(vfs_unlink((top_ + path).c_str()), expected);
    }

    void read(const std::string& path) {
        std::string contents;
        const OpenMode mode = random_() % 2 == 0 ? OpenMode::direct : OpenMode::read;
        const Error error = rig::get(top_ + path, contents, mode);
        if (model.contains(path))
            ASSERT_TRUE(error == OK && contents == model[path]);
        else
            ASSERT_EQ(error, model.contains(path + "/") ? Error::is_directory : Error::not_found);
    }

    void write(const std::string& path) {
        constexpr OpenMode MODES[] = {OpenMode::truncate, OpenMode::append, OpenMode::write};
        const OpenMode mode = MODES[random_() % 3];
        const size_t length = random_() % 4 == 0 ? random_() % 4 * 512 : random_() % 9000;
        const std::string bytes = noise(random_, length);
        const bool is_directory = model.contains(path + "/");
        ASSERT_EQ(rig::put(top_ + path, bytes, mode), is_directory ? Error::is_directory : OK);
        if (is_directory)
            return;
        std::string& contents = model[path];
        if (mode == OpenMode::truncate)
            contents.clear();
        contents.replace(mode == OpenMode::append ? contents.size() : 0, length, bytes);
    }

    std::string top_;
    Random random_;
};

TEST_P(Fat, AgreesWithMtoolsAndFsckAfterRandomOperations) {
    for (unsigned seed = 1; seed <= (support::full_tests() ? 30 : 2); seed++) {
        SCOPED_TRACE(seed);
        Stick stick{image()};
        ASSERT_TRUE(tree_at("/disk") == earlier_files());
        EXPECT_TRUE(stick.steps.empty()) << "reading wrote to the disk";

        Exercise exercise{"/disk/", earlier_files(), seed};
        for (int step = 0; step < 400; step++)
            ASSERT_NO_FATAL_FAILURE(exercise.step());
        EXPECT_TRUE(tree_at("/disk") == exercise.model);
        EXPECT_TRUE(stick.image.read_with_mtools() == exercise.model);
        EXPECT_EQ(stick.image.fsck_complaints(), "");
        exercise.remove_everything();
        EXPECT_EQ(stick.image.fsck_complaints(), "");
    }
}

// These are large enough for the index of names. Each round's directory may get the last one's
// place.
TEST_P(Fat, AgreesWithMtoolsAndFsckInALargeDirectory) {
    Stick stick{image()};
    for (unsigned seed = 1; seed <= 2; seed++) {
        ASSERT_EQ(vfs_mkdir("/disk/large"), OK);
        Tree crowd;
        for (unsigned file = 0; file < 150; file++)
            crowd["one of a crowd " + std::to_string(file * seed)] = "";
        for (const auto& [name, contents] : crowd)
            ASSERT_EQ(rig::put("/disk/large/" + name, contents), OK);
        EXPECT_EQ(vfs_mkdir("/disk/large/ONE OF A CROWD 148"), Error::exists);
        EXPECT_EQ(vfs_mkdir("/disk/large/oneofa~3"), Error::exists);

        Exercise exercise{"/disk/large/", crowd, seed};
        for (int step = 0; step < 300; step++)
            ASSERT_NO_FATAL_FAILURE(exercise.step());
        EXPECT_TRUE(tree_at("/disk/large") == exercise.model);
        EXPECT_EQ(stick.image.fsck_complaints(), "");
        exercise.remove_everything();
        ASSERT_EQ(vfs_unlink("/disk/large"), OK);
    }
    EXPECT_TRUE(stick.image.read_with_mtools() == earlier_files());
}

TEST_F(Files, CostTenTimesTheRequestsWhenThereAreTenTimesAsMany) {
    const auto requests_for = [](int count) {
        const Stick stick{fresh_image(32)};
        const auto path = [](int file) { return "/disk/d/file-" + std::to_string(file) + ".txt"; };
        EXPECT_EQ(vfs_mkdir("/disk/d"), OK);
        const size_t before = stick.read_requests + stick.write_requests;
        for (int file = 0; file < count; file++)
            EXPECT_EQ(rig::put(path(file), std::string(1024, 'x')), OK);
        for (int file = 0; file < count; file++)
            EXPECT_EQ(vfs_unlink(path(file).c_str()), OK);
        return stick.read_requests + stick.write_requests - before;
    };
    EXPECT_LE(requests_for(1000), 12 * requests_for(100));
}

TEST_F(Files, InRamAgreeWithTheSameModel) {
    ASSERT_EQ(vfs_mkdir("/top"), OK);
    Exercise exercise{"/top/", {}, 1};
    for (int step = 0; step < 1000; step++)
        ASSERT_NO_FATAL_FAILURE(exercise.step());
    EXPECT_TRUE(tree_at("/top") == exercise.model);
    exercise.remove_everything();
    EXPECT_EQ(vfs_unlink("/top"), OK);
}

TEST_F(Files, StayWholeWhileFourCpusFightOverTheSameNames) {
    const Stick stick{fresh_image(16)};
    for (const std::string top : {"/", "/disk/"}) {
        const std::string directory = top + "d";
        const std::string file = directory + "/f";
        shim::on_cpus(4, [&](uint32_t cpu) {
            for (int round = 0; round < 100; round++) {
                Tree ignored;
                (void)vfs_mkdir(directory.c_str());
                (void)rig::put(file, std::string(700, 'x'));
                (void)rig::read_tree(directory, ignored);
                (void)vfs_unlink(file.c_str());
                (void)vfs_unlink(directory.c_str());
                EXPECT_EQ(rig::put(top + "log", std::to_string(cpu), OpenMode::append), OK);
            }
        });
        EXPECT_EQ(vfs_status((top + "log").c_str()).value().size, 400U);
        for (const std::string& path : {file, directory, top + "log"})
            (void)vfs_unlink(path.c_str());
    }
    EXPECT_TRUE(stick.image.read_with_mtools() == earlier_files());
    EXPECT_EQ(stick.image.fsck_complaints(), "");
}

// ---- Names and open files ----

TEST_F(Files, HavePathsThatCrossTheMountPoint) {
    const Stick stick{fresh_image(16)};
    EXPECT_EQ(vfs_status("/../disk//./notes/../../disk/first.bin").value().size, 3000U);
    EXPECT_EQ(vfs_status("/disk/FIRST.BIN/").error(), Error::not_directory);
    EXPECT_EQ(vfs_status("/disk/FIRST.BIN/x").error(), Error::not_directory);
    EXPECT_EQ(vfs_status("").error(), Error::not_found);
    EXPECT_EQ(vfs_status(std::string(NAME_BYTES, 'a').c_str()).error(), Error::name_too_long);
    EXPECT_EQ(vfs_status(std::string(PATH_BYTES, '/').c_str()).error(), Error::name_too_long);
    EXPECT_EQ(vfs_unlink("/disk"), Error::busy);
    EXPECT_EQ(vfs_mkdir("/disk/Notes"), Error::exists);
}

TEST_F(Files, OnFatTakeOnlyNamesThatOtherSystemsCanOpen) {
    const Stick stick{fresh_image(16)};
    for (const std::string name :
         {"a:b", "a*", "dot.", "space ", "...", "\x01", "\xff", "\xc3", "\xc0\xaf", "\xed\xa0\x80"})
        EXPECT_EQ(vfs_mkdir(("/disk/" + name).c_str()), Error::bad_name) << name;
    for (const std::string& name : {std::string{"\U0001f41f.txt"}, std::string(255, 'y')}) {
        EXPECT_EQ(rig::put("/disk/" + name, "x"), OK);
        EXPECT_TRUE(tree_at("/disk").contains(name));
    }
    EXPECT_EQ(stick.image.fsck_complaints(), "");
}

TEST_F(Files, ThatAreOpenSurviveWhatOthersDoToThem) {
    const Stick stick{fresh_image(16)};
    const uint8_t bytes[600] = {1};
    for (const std::string path : {"/f", "/disk/f"}) {
        const FileGuard file{vfs_open(path.c_str(), OpenMode::write | OpenMode::create).value()};
        ASSERT_EQ(file->write(bytes).value(), 600U);
        ASSERT_EQ(rig::put(path, "t"), OK);
        ASSERT_EQ(file->write({bytes, 1}).value(), 1U);
        std::string contents;
        EXPECT_EQ(rig::get(path, contents), OK);
        EXPECT_EQ(contents, "t" + std::string(599, '\0') + "\1");
        EXPECT_EQ(vfs_unlink(path.c_str()), path == "/f" ? OK : Error::busy);
        EXPECT_EQ(file->write(bytes).value(), 600U);
    }
    EXPECT_EQ(stick.image.fsck_complaints(), "");
}

TEST_F(Files, InRamStopAtTheirLimits) {
    const std::string largest(RAMFS_LARGEST_FILE, 'x');
    EXPECT_EQ(rig::put("/a", largest + "x"), Error::too_large);
    EXPECT_EQ(rig::put("/b", largest), Error::no_space);
    EXPECT_EQ(vfs_unlink("/a"), OK);
    EXPECT_EQ(rig::put("/b", largest), OK);
    EXPECT_EQ(vfs_unlink("/b"), OK);
}

TEST_F(Files, InRamLeaveTheKernelItsLastPages) {
    std::vector<PhysAddr> taken;
    const auto leave = [&taken](size_t pages) {
        while (user_pages_available() > pages)
            taken.push_back(page_alloc());
    };
    leave(10);
    EXPECT_EQ(rig::put("/large", std::string(MIB, 'x')), Error::no_memory);
    EXPECT_GE(pages_free(), KERNEL_RESERVE_PAGES);
    leave(0);
    EXPECT_EQ(vfs_mkdir("/another"), Error::no_memory);
    EXPECT_EQ(vfs_unlink("/large"), OK);
    for (const PhysAddr page : taken)
        page_release(page);
}

TEST_F(Files, ComeOutOfAnArchiveThatTarMade) {
    const support::TemporaryFolder folder;
    const std::string directory = std::string(90, 'd') + "/"; // so that tar needs its prefix field
    const std::string file = directory + std::string(100, 'f');
    ASSERT_EQ(support::run({"mkdir", folder / directory}).status, 0);
    support::write_file(folder / file, std::string(5000, 'x'));
    const auto tar = support::run({"tar", "-c", "--format=ustar", "-C", folder.path(), file});
    const Span<const uint8_t> archive{reinterpret_cast<const uint8_t*>(tar.out.data()),
                                      tar.out.size()};

    EXPECT_EQ(ustar_unpack(archive.first(100)), Error::damaged);
    EXPECT_EQ(ustar_unpack(archive.first(5000)), Error::damaged);
    EXPECT_EQ(ustar_unpack(archive), OK);
    EXPECT_TRUE(tree_at(directory) == (Tree{{std::string(100, 'f'), std::string(5000, 'x')}}));
    EXPECT_EQ(vfs_unlink(file.c_str()), OK);
    EXPECT_EQ(vfs_unlink(directory.c_str()), OK);
}

// ---- Which disk may be written ----

TEST_F(Files, AreNotLookedForUnderAnotherLabelOrSerialNumber) {
    constexpr int64_t SERIAL = 39;
    constexpr int64_t LABEL = 43;
    for (const int64_t field : {SERIAL, LABEL}) {
        Stick other{fresh_image(16)};
        other.image.poke(field, 1, 'X');
        EXPECT_EQ(vfs_mkdir("/disk/d"), Error::no_device);
        const Stick ours{fresh_image(16)};
        EXPECT_EQ(vfs_mkdir("/disk/d"), OK);
        EXPECT_TRUE(other.steps.empty());
    }
}

TEST_F(Files, AreWrittenToOneOfTwoCopiesOnlyIfItCarriesTheStamp) {
    const Image stamped = Image::make(16, {{"BOOT.ENV", "#\nstamp=2030-2-3-4-5-6\n###"}});
    const Image stale = Image::make(16, {{"BOOT.ENV", "#\nstamp=2030-2-3-4-5-60\n###"}});
    const auto attempt = [](const char* stamp, const Image& first, const Image& second) {
        rig::options.stamp = stamp;
        const Stick a{first};
        const Stick b{second};
        const Error error = vfs_mkdir("/disk/d");
        EXPECT_EQ(error, a.steps.empty() && b.steps.empty() ? Error::read_only : OK);
        return std::string{a.steps.empty() ? "" : "first"} + (b.steps.empty() ? "" : "second") +
               shim::take_console();
    };
    EXPECT_EQ(attempt("2030-2-3-4-5-6", stale, stamped), "second");
    EXPECT_EQ(attempt("2030-2-3-4-5-6", stamped, stale), "first");
    EXPECT_THAT(attempt("2030-2-3-4-5-6", stale, stale), HasSubstr("is not the stick"));
    EXPECT_THAT(attempt("2030-2-3-4-5-6", stamped, stamped), HasSubstr("two sticks are alike"));
    EXPECT_THAT(attempt("", stamped, stale), HasSubstr("two sticks are alike"));
}

// ---- Damage ----

TEST_P(Fat, RefusesToWriteOnceItHasFoundDamage) {
    constexpr int64_t CLUSTER = 26;
    constexpr int64_t SIZE = 28;
    const int64_t slot = image().find("FIRST   BIN");
    const uint32_t first = image().peek(slot + CLUSTER, 2);
    const uint32_t other = image().peek(image().find("SECOND  BIN") + CLUSTER, 2);
    const int64_t link = image().table_entry(first + 2);
    const int64_t last_slot = slot / 512 * 512 + 512 - 32;
    const struct {
        const char* what;
        int64_t offset;
        uint32_t value;
        Error on_reading;
    } damages[] = {{"a loop", link, first + 1, Error::damaged},
                   {"a link to a free cluster", link, 4000, Error::damaged},
                   {"a reserved link", link, 1, Error::damaged},
                   {"a chain that is too short", slot + SIZE, 9000, Error::damaged},
                   {"a file in free clusters", slot + CLUSTER, 4000, Error::damaged},
                   {"a file beyond the end mark", last_slot, 'A', OK},
                   {"a chain that joins another", link, other + 1, OK},
                   {"a file that starts inside another", slot + CLUSTER, other + 1, OK}};
    for (const auto& damage : damages) {
        SCOPED_TRACE(damage.what);
        Stick stick{image()};
        stick.image.poke(damage.offset, 2, damage.value);
        std::string contents;
        EXPECT_EQ(rig::get("/disk/FIRST.BIN", contents), damage.on_reading);
        EXPECT_THAT(shim::take_console(), HasSubstr("read-only: the file system is damaged"));
        EXPECT_EQ(rig::get("/disk/lower.txt", contents), OK);
        EXPECT_EQ(rig::put("/disk/new", "x"), Error::damaged);
        EXPECT_EQ(vfs_unlink("/disk/lower.txt"), Error::damaged);
        EXPECT_TRUE(stick.steps.empty());
    }
}

// Whatever is wrong, nothing hangs, and new files never cost what could be read before.
TEST_P(Fat, SurvivesRandomDamage) {
    const int64_t mbr_entry = 446 - int64_t{Image::START} * 512;
    const std::pair<int64_t, int> regions[] = {{mbr_entry, 32},
                                               {11, 40},
                                               {image().table_entry(0), 100},
                                               {image().find("FIRST   BIN"), 256},
                                               {image().find("..         "), 400}};
    Random random{2};
    std::map<Error, int> outcomes;
    for (int round = 0; round < (support::full_tests() ? 5000 : 150); round++) {
        SCOPED_TRACE(round);
        Stick stick{image()};
        for (size_t count = 1 + random() % 3; count > 0; count--) {
            const auto [start, length] = regions[random() % std::size(regions)];
            const uint32_t value = random() % (random() % 2 == 0 ? 32 : 256);
            stick.image.poke(start + static_cast<int64_t>(random() % length), 1, value);
        }
        if (stick.image.peek(mbr_entry + 12, 4) != image().volume_sectors)
            stick.image.volume_sectors += 100; // the partition may now reach to the disk's end

        Tree before;
        Tree after;
        (void)rig::read_tree("/disk", before);
        outcomes[rig::put("/disk/a new file", std::string(20000, 'x'))]++;
        (void)rig::read_tree("/disk", after);
        EXPECT_TRUE(std::includes(after.begin(), after.end(), before.begin(), before.end()));
    }
    EXPECT_GT(outcomes[OK], 10);
    EXPECT_GT(outcomes[Error::damaged], 10);
}

// ---- alq, and losing the power or the disk ----

// How much of the trace had been flushed by each step of the disk.
using Promises = std::map<size_t, size_t>;
constexpr size_t FRAME_BYTES = 1100;

// Writes a trace, with every other kind of update in between, until something fails.
std::string write_busily(const Stick& stick, Promises& promises) {
    Random random{3};
    std::string trace;
    if (!rig::alq().open())
        return trace;
    const std::string directory = "/disk/a directory";
    const std::string file = directory + "/" + std::string(210, 'f');
    const std::function<Error()> updates[] = {
        [&] { return vfs_mkdir(directory.c_str()); },
        [&] { return rig::put(file, noise(random, 1500)); },
        [&] { return rig::put(file, noise(random, 600)); },
        [&] { return vfs_unlink(file.c_str()); },
        [&] { return vfs_unlink(directory.c_str()); },
    };
    for (const auto& update : updates) {
        bool good = true;
        for (int frame = 0; good && frame < 3; frame++) {
            trace += noise(random, FRAME_BYTES);
            good = queue_frame(trace.substr(trace.size() - FRAME_BYTES));
        }
        if (!good || update() != OK || !rig::alq().flush())
            break;
        promises[stick.steps.size()] = trace.size();
    }
    rig::alq().close();
    return trace;
}

void expect_nothing_lost(Tree tree, const std::string& trace, size_t promised) {
    EXPECT_TRUE(includes_earlier_files(tree));
    const std::string& kept = tree["TRACE005.KTR"];
    EXPECT_TRUE(trace.starts_with(kept));
    EXPECT_GE(kept.size(), promised);
    EXPECT_EQ(kept.size() % FRAME_BYTES, 0U);
}

void expect_next_boot_to_carry_on() {
    const std::string file = "/disk/a directory/" + std::string(210, 'g');
    EXPECT_THAT(vfs_mkdir("/disk/a directory"), testing::AnyOf(OK, Error::exists));
    EXPECT_EQ(rig::put(file, std::string(3000, 'x')), OK);
    EXPECT_EQ(vfs_status(file.c_str()).value().size, 3000U);
}

// With few clusters left in the table's first sectors, so that chains cross into the next, and
// with old bytes in the free ones.
Image nearly_at_a_boundary(const Image& image) {
    const Stick stick{image};
    EXPECT_EQ(rig::put("/disk/filler", std::string(size_t{222} * 512, 'x')), OK);
    EXPECT_EQ(rig::put("/disk/old", std::string(size_t{60} * 512, 'A')), OK);
    EXPECT_EQ(vfs_unlink("/disk/old"), OK);
    return stick.image;
}

TEST_P(Fat, KeepsEarlierFilesAndTheFlushedTraceWhereverThePowerIsCut) {
    const Image start = nearly_at_a_boundary(image());
    Promises promises{{0, 0}};
    const Stick recorded{start};
    const std::string trace = write_busily(recorded, promises);
    recorded.unplug();
    ASSERT_EQ(promises.size(), 6U);
    EXPECT_EQ(recorded.image.fsck_complaints(), "");

    // Of the sectors written since the last flush, a disk may have kept any. Try all of them, then
    // the last alone, then some.
    Random random{4};
    Image flushed = start;
    std::vector<rig::Step> cached;
    for (size_t cut = 1; cut <= recorded.steps.size(); cut++) {
        cached.push_back(recorded.steps[cut - 1]);
        const size_t promised = std::prev(promises.upper_bound(cut))->second;
        for (int variant = 0; variant < (support::full_tests() ? 10 : 2); variant++) {
            SCOPED_TRACE(testing::Message() << "cut " << cut << ", variant " << variant);
            Stick stick{flushed};
            for (const rig::Step& step : cached) {
                const bool last = &step == &cached.back();
                if (!step.bytes.empty() && (cached.back().bytes.empty() || variant == 0 || last ||
                                            (variant > 1 && random() % 2 == 0)))
                    stick.image.sectors[step.sector] = step.bytes;
            }
            if (variant == 0 && (support::full_tests() || cut % 8 == 0))
                expect_nothing_lost(stick.image.read_with_mtools(), trace, promised);
            const Image after_cut = stick.image;
            expect_next_boot_to_carry_on();
            expect_nothing_lost(tree_at("/disk"), trace, promised);
            if (cached.back().bytes.empty()) {
                flushed = after_cut;
                cached.clear();
                break;
            }
        }
    }
}

// Queues frames around every other kind of update. At the disk's Nth step, or at the end, a panic
// adds one more frame and ends the process, whose locks are then of no more use.
[[noreturn]] void panic_at_step(const Image& start, size_t step) {
    Stick stick{start};
    std::string trace;
    const auto panic = [&] {
        stick.before_step = nullptr;
        (void)arch::interrupts_disable(); // from here on, a mutex or a token is a failure
        const std::string last(3000, 'p');
        EXPECT_TRUE(rig::alq().take_over() && queue_frame(last) && rig::alq().flush());
        rig::alq().close();
        Tree tree = stick.image.read_with_mtools();
        EXPECT_TRUE(includes_earlier_files(tree));
        EXPECT_TRUE(tree["TRACE005.KTR"] == trace + last);
        if (step == SIZE_MAX)
            EXPECT_EQ(stick.image.fsck_complaints(), "");
        std::_Exit(testing::Test::HasFailure() ? 1 : 0);
    };
    EXPECT_TRUE(rig::alq().open());
    stick.steps.clear();
    stick.before_step = [&] {
        if (stick.steps.size() == step)
            panic();
    };
    Random random{5};
    for (int round = 0; round < 2; round++) {
        const std::string frame = noise(random, FRAME_BYTES);
        EXPECT_TRUE(queue_frame(frame));
        trace += frame;
        EXPECT_EQ(rig::put("/disk/another file", noise(random, 1100)), OK);
        EXPECT_TRUE(rig::alq().flush());
    }
    panic();
    std::abort();
}

TEST_P(Fat, TakesTheEndOfATraceWhereverAPanicStopsAnUpdate) {
    const Image start = nearly_at_a_boundary(image());
    for (size_t step = 0; step < 60; step += support::full_tests() ? 1 : 7)
        EXPECT_EXIT(panic_at_step(start, step), testing::ExitedWithCode(0), "") << step;
    EXPECT_EXIT(panic_at_step(start, SIZE_MAX), testing::ExitedWithCode(0), "");
}

TEST_F(Files, AreNotWrittenAfterAPanicIfTheVolumeIsNotAsItWas) {
    constexpr int64_t SERIAL = 39;
    constexpr int64_t SIZE = 28;
    const std::function<void(Stick&)> changes[] = {
        [](Stick& stick) { stick.unplug(); },
        [](Stick& stick) { stick.image.poke(SERIAL, 4, Image::SERIAL + 1); },
        [](Stick& stick) { stick.image.poke(stick.image.find("TRACE005KTR"), 1, 'X'); },
        [](Stick& stick) { stick.image.poke(stick.image.find("TRACE005KTR") + SIZE, 4, 1); },
        [](Stick& stick) {
            stick.fail_from_step = stick.steps.size();
            EXPECT_EQ(rig::put("/disk/other", "x"), Error::io);
            stick.fail_from_step = SIZE_MAX;
        },
    };
    for (const auto& change : changes) {
        const auto steps_after_panic = [&change] {
            Stick stick{fresh_image(16)};
            EXPECT_TRUE(rig::alq().open() && queue_frame("first"));
            change(stick);
            stick.steps.clear();
            EXPECT_FALSE(rig::alq().take_over() && rig::alq().flush());
            return testing::Test::HasFailure() ? -1 : static_cast<int>(stick.steps.size());
        };
        (void)fresh_image(16); // made once, and not in each child
        EXPECT_EXIT(std::_Exit(steps_after_panic()), testing::ExitedWithCode(0), "");
    }
}

TEST_F(Files, LetTheDrainGoFirstAndRunTheirHolderAtItsPriority) {
    fat::Volume volume{{}, {}, {}};
    std::atomic<bool> held = false;
    std::string order;
    shim::on_cpus(2, [&](uint32_t me) {
        if (me == 0) {
            while (!held)
                arch::cpu_relax();
            current_thread().traced = false;
            const fat::VolumeGuard guard{volume};
            order += "drain ";
            current_thread().traced = true;
            return;
        }
        for (int update = 0; update < 2; update++) {
            const fat::VolumeGuard guard{volume};
            EXPECT_EQ(current_thread().priority, PRIORITY_HIGH);
            order += "user ";
            for (held = true; update == 0 && volume.lock.waiters.load(seq_cst) == 0;)
                arch::cpu_relax();
        }
        EXPECT_EQ(current_thread().priority, PRIORITY_NORMAL);
    });
    EXPECT_EQ(order, "user drain user ");
}

TEST_F(Files, AreNotWrittenAgainAfterTheDiskHasFailedOnce) {
    for (size_t step = 0; step < 100; step += 3) {
        SCOPED_TRACE(step);
        Stick stick{fresh_image(16)};
        stick.fail_from_step = step;
        Promises promises{{0, 0}};
        const std::string trace = write_busily(stick, promises);
        EXPECT_THAT(shim::take_console(), HasSubstr("cannot write: the device failed"));

        stick.fail_from_step = SIZE_MAX;
        EXPECT_EQ(rig::put("/disk/later", "x"), Error::io);
        vfs_sync();
        EXPECT_EQ(stick.steps.size(), step);

        stick.unplug();
        const Stick again{stick.image};
        EXPECT_EQ(rig::put("/disk/later", "x"), OK);
        expect_nothing_lost(tree_at("/disk"), trace, promises.rbegin()->second);
    }
}

TEST_F(Files, HoldWholeFramesAndRoomForTheEndingWhenTheTraceFillsTheDisk) {
    const Stick stick{fresh_image(16)};
    const std::string frame(FRAME_BYTES, 'f');
    std::string trace;
    ASSERT_TRUE(rig::alq().open());
    while (queue_frame(frame)) {
        trace += frame;
        if (trace.size() / FRAME_BYTES % (MOST_UNFLUSHED_BYTES / FRAME_BYTES) == 0)
            ASSERT_TRUE(rig::alq().flush());
    }
    EXPECT_THAT(shim::take_console(), HasSubstr("the disk is full"));
    EXPECT_TRUE(queue_frame("ending"));
    EXPECT_TRUE(rig::alq().flush());
    rig::alq().close();
    EXPECT_GT(trace.size(), 2 * MIB);
    EXPECT_LT(stick.write_requests, trace.size() / (8 * KIB)) << "the writes are not batched";

    EXPECT_FALSE(rig::alq().open());
    EXPECT_THAT(shim::take_console(), HasSubstr("no space is left"));
    EXPECT_EQ(rig::put("/disk/rest", std::string(8 * KIB, 'x')), Error::no_space);
    EXPECT_EQ(vfs_mkdir("/disk/d"), Error::no_space);
    EXPECT_EQ(vfs_unlink("/disk/rest"), OK);

    Tree expected = earlier_files();
    expected["TRACE005.KTR"] = trace + "ending";
    EXPECT_TRUE(stick.image.read_with_mtools() == expected);
    EXPECT_EQ(stick.image.fsck_complaints(), "");
}

TEST_F(Files, ThatTheTraceIsGoingToCannotBeChangedByOthers) {
    const Stick stick{fresh_image(16)};
    const std::string path = "/disk/TRACE005.KTR";
    ASSERT_TRUE(rig::alq().open() && queue_frame("frame") && rig::alq().flush());
    EXPECT_EQ(rig::put(path, "x"), Error::busy);
    EXPECT_EQ(vfs_unlink(path.c_str()), Error::busy);
    std::string contents;
    EXPECT_EQ(rig::get(path, contents), OK);
    EXPECT_EQ(contents, "frame");

    const FileGuard reader{vfs_open(path.c_str(), OpenMode::read).value()}; // keeps the vnode
    rig::alq().close();
    EXPECT_EQ(rig::put(path, "x"), OK);
}

TEST_F(Files, NeverReplaceAnEarlierTraceWhenTheNumbersRunOut) {
    Tree tree{{"trace000.ktr", "a"}, {"TRACE001.KTR/", ""}, {"TRACE999.KTR", "z"}};
    const Stick stick{Image::make(16, tree)};
    ASSERT_TRUE(rig::alq().open());
    rig::alq().close();
    tree["TRACE002.KTR"] = "";
    EXPECT_EQ(stick.image.read_with_mtools(), tree);
}

} // namespace
