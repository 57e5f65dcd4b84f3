// The parts of `darter` and of ./darter that boot nothing: usage, images, flashing and set-up.

#include "host-tools/darter/machine/disk.h"
#include "host-tools/trace/console_lines.h"
#include "tests/support/boot.h"

#include <filesystem>
#include <gmock/gmock.h>

namespace {

namespace fs = std::filesystem;
using namespace support;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

void put_file(const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    write_file(path, text);
}

void put_script(const fs::path& path, const std::string& body) {
    put_file(path, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
}

// As `mdir` prints it, and as the kernel is told it.
void expect_one_serial(const std::string& image) {
    const std::string bytes = read_file(image);
    const std::string told = bytes.substr(bytes.find("set volume=") + 11, 9);
    EXPECT_THAT(run({"mdir", "-i", volume_of(image)}).out, HasSubstr("Number is " + told));
}

TEST(DarterUsage, AMistakeIsNamedWithTheValidChoices) {
    const std::pair<Arguments, const char*> cases[] = {
        {{"walk"}, "'walk'; darter takes run, image"},
        {{"run", "--cpu", "2"}, "'--cpu'; run takes --help, --arch, --cpus"},
        {{"run", "--arch", "arm"}, "'arm' is not one of i386, x86_64"},
        {{"run", "--cpus", "0"}, "'0' is not a whole number from 1 to 32"},
        {{"run", "--timeout", "1x"}, "'1x' is not a whole number"},
        {{"run", "--shell"}, "needs a terminal"},
        {{"run", "--", "--format", "xml"}, "xml"},
        {{"run", "--", "old.ktr"}, "use ktrdump"},
        {{"run", "--save", "/no/such/folder/x"}, "/no/such/folder/x: No such file"},
        {{"run", "--save-core", "/no/such/folder/x"}, "/no/such/folder/x: No such file"},
        {{"run", "--save-disk", "."}, "it is a folder"},
        {{"run", "--save", ""}, "--save: the file's name is empty"},
        {{"run", "-c", std::string(9000, 'x')}, "too long"},
        {{"run", "-c", "cat \"it's\" 'x"}, "a ' in the commands is not closed"},
        {{"image"}, "--output is required"},
        {{"image", "-o", "/no/such/folder/x"}, "/no/such/folder/x: No such file"},
        {{"image", "-o", "."}, "not a regular file"},
        {{"doctor", "--", "-a"}, "nothing after --"},
    };
    for (const auto& [arguments, message] : cases) {
        const Result result = run_darter(arguments);
        EXPECT_EQ(result.status, 2) << result;
        EXPECT_THAT(result.err, HasSubstr(message));
        EXPECT_EQ(result.out, "");
    }
}

TEST(DarterUsage, TheManualPageHasEveryOption) {
    std::string page = read_file(source_path("host-tools/darter/darter.1"));
    std::erase(page, '\\');
    for (const char* command : {"run", "image", "flash"}) {
        const std::string help = run_darter({command, "--help"}).out;
        ASSERT_THAT(help, HasSubstr("--help"));
        for (size_t at = help.find("--help") + 1; (at = help.find("--", at)) != help.npos; at += 2)
            EXPECT_THAT(page, HasSubstr(help.substr(at, help.find_first_of(" \n", at) - at)));
    }
}

TEST(DarterUsage, BashCompletesSubcommandsAndOptions) {
    const char* script = R"(source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
                            _darter; echo "${COMPREPLY[*]}")";
    const Arguments complete{"bash",
                             "-c",
                             script,
                             "-",
                             source_path("host-tools/darter/completion.bash"),
                             build_path("bin/darter")};
    EXPECT_EQ(run(complete + Arguments{"fl"}).out, "flash\n");
    EXPECT_EQ(run(complete + Arguments{"run", "--ti"}).out, "--timeout\n");
    EXPECT_EQ(run(complete + Arguments{"run", "--arch", "i"}).out, "i386\n");
}

TEST(Doctor, NamesThePackageOfAToolThatIsMissingOrOld) {
    EXPECT_EQ(run_darter({"doctor"}).status, 0);

    const TemporaryFolder tools;
    put_script(tools / "clang++", "echo 'clang version 11.0.1'");
    const Result result = run_darter({"doctor"}, {.environment = {"PATH=" + tools.path()}});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.out, HasSubstr("missing: install qemu-system-x86"));
    EXPECT_THAT(result.out, HasSubstr("11.0 is too old: install clang 14.0"));
}

TEST(Image, HasACleanVolumeWithBothKernelsAndASerialOfItsOwn) {
    const TemporaryFolder folder;
    const std::string image = make_image(folder / "a.img", "i386", "help");
    write_file(folder / "volume", read_volume(image));
    EXPECT_EQ(run({"fsck.fat", "-n", folder / "volume"}).status, 0);
    for (const std::string arch : {"i386", "x86_64"})
        EXPECT_TRUE(run({"mtype", "-i", volume_of(image), "::kernel-" + arch + ".elf"}).out ==
                    read_file(kernel_path(arch)));

    expect_one_serial(build_path("darter.iso"));
    expect_one_serial(image);
    EXPECT_NE(run({"mdir", "-i", volume_of(image)}).out,
              run({"mdir", "-i", volume_of(make_image(folder / "b.img", "i386", "help"))}).out);
}

TEST(Image, IsTheSameWhereverAndWheneverItIsMade) {
    const TemporaryFolder folder;
    const fs::path copy = folder / "odd, place";
    for (const char* name :
         {"iso/bios.img", "iso/BOOTX64.EFI", "iso/BOOTIA32.EFI", "i386/kernel.elf",
          "x86_64/kernel.elf", "i386/root.tar", "x86_64/root.tar"})
        if (fs::exists(build_path(name)))
            put_file(copy / name, read_file(build_path(name)));
    const Result made = run({source_path("iso/make-image"), copy, "i386", "x86_64"},
                            {.environment = {"TZ=Asia/Tokyo", IMAGE_ENVIRONMENT}});
    ASSERT_EQ(made.status, 0) << made;
    EXPECT_TRUE(read_file(copy / "darter.iso") == read_file(build_path("darter.iso")));
}

TEST(Image, AMissingGrubPlatformFailsTheBuildAndNamesItsPackage) {
    const TemporaryFolder folder;
    put_file(folder / "grub/i386-pc/kernel.img", "");
    const Result result =
        run({"cmake", "-G", "Ninja", "-S", source_path(""), "-B", folder / "build",
             "-DBUILD_TESTING=OFF", "-DDARTER_GRUB_DIR=" + folder / "grub"});
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.err, HasSubstr("grub-efi-amd64-bin"));
}

TEST(ConsoleLines, ObeysALineEditorAndDefusesEverythingElse) {
    trace::ConsoleLines console;
    EXPECT_THAT(console.feed("> helo\x1b["), ElementsAre());
    EXPECT_THAT(console.feed("1Dlo!\x1b[2D"), ElementsAre());
    EXPECT_EQ(console.unfinished(), "> hello!");
    EXPECT_EQ(console.cursor(), 6U);
    EXPECT_THAT(console.feed("\x1b[K\r\n\x1b]0;title\a\x1b[6n\x9b\x1b\n"),
                ElementsAre("> hell", "\\x1b]0;title\\x9b\\x1b"));
}

// A stick that is a file, with the sysfs and procfs entries that Linux would give it.
class Flash : public testing::Test {
protected:
    static constexpr uint64_t STICK_BYTES = 80 << 20;
    static constexpr const char* OLD_DATA = "holiday photos";

    Flash() {
        describe("removable", "1");
        describe("ro", "0");
        describe("dev", "8:16");
        describe("size", std::to_string(STICK_BYTES / 512));
        describe("device/vendor", "Acme    ");
        describe("device/model", "Stick\x1b[2J");
        describe("sdx1/partition", "1");
        describe("sdx1/dev", "8:17");
        fs::create_directories(root_ / "sys/class/block");
        fs::create_symlink("../../devices/sdx", root_ / "sys/class/block/sdx");
        fs::create_symlink("../../devices/sdx/sdx1", root_ / "sys/class/block/sdx1");
        put_file(root_ / "proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n");
        put_file(root_ / "dev/sdx1", "");
        put_file(stick_, OLD_DATA);
    }

    void describe(const std::string& attribute, const std::string& value) {
        put_file(root_ / ("sys/devices/sdx/" + attribute), value + "\n");
    }

    Result flash(const Arguments& arguments, const std::string& answer = "yes\n") {
        return run_darter(
            Arguments{"flash"} + arguments,
            {.input = answer, .environment = {"DARTER_FLASH_FAKE_ROOT=" + root_.path()}});
    }

    void expect_refusal(const Result& result, const std::string& reason) {
        EXPECT_EQ(result.status, 2) << result;
        EXPECT_THAT(result.err, HasSubstr(reason));
        EXPECT_TRUE(read_file(stick_) == OLD_DATA);
    }

    const TemporaryFolder root_;
    const std::string stick_ = root_ / "dev/sdx";
};

TEST_F(Flash, ShowsTheStickThenWritesAndVerifiesIt) {
    write_file(stick_, std::string(STICK_BYTES, 'G'));
    const Result result = flash({stick_});
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_THAT(result.err, HasSubstr("sdx: Acme Stick?[2J, 0.1 GB"));
    EXPECT_THAT(result.err, HasSubstr("Verifying 100%"));

    const std::string written = read_file(stick_);
    const std::string original = read_file(build_path("darter.iso"));
    size_t differences = 0;
    for (size_t at = 0; at < original.size(); at += 512)
        differences += written.compare(at, 512, original, at, 512) != 0 ? 1 : 0;
    EXPECT_EQ(differences, 3U) << "the serial is in the MBR, the settings and the boot sector";
    expect_one_serial(stick_);
    EXPECT_EQ(written.substr(STICK_BYTES - 512), std::string(512, '\0')) << "an old GPT's place";
}

TEST_F(Flash, WritesNothingWithoutAYes) {
    for (const char* answer : {"", "\n", "y\n", "no\n"})
        expect_refusal(flash({stick_}, answer), "nothing was written");
}

TEST_F(Flash, RefusesWhatIsNotAWholeRemovableDisk) {
    expect_refusal(run_darter({"flash", "--yes", stick_}), "is not a disk");
    expect_refusal(flash({root_ / "dev/sdy"}), "No such file");
    expect_refusal(flash({root_ / "dev/sdx1"}), "name the whole disk, /dev/sdx");
    expect_refusal(flash({"--image", stick_, stick_}), "is not a Darter image");
    describe("size", "2048");
    expect_refusal(flash({stick_}), "holds 1 MiB");
    describe("ro", "1");
    expect_refusal(flash({stick_}), "write-protected");
    describe("removable", "0");
    expect_refusal(flash({"--yes", stick_}), "not a removable disk");
}

TEST_F(Flash, RefusesADiskInUseUnderAnyName) {
    const std::string link = root_ / "dev/usb-Acme";
    fs::create_symlink("sdx", link);
    describe("sdx1/holders/dm-0", "");
    expect_refusal(flash({link}), "/dev/sdx1 is in use by RAID, LVM");
    put_file(root_ / "proc/swaps", "Filename Type\n/dev/sdx1 partition\n");
    expect_refusal(flash({link}), "/dev/sdx1 is in use as swap");
    for (const char* mount : {"30 1 8:17 / /media/x rw - vfat /dev/disk/by-label/X rw",
                              "30 1 0:45 / /media/x rw shared:2 - btrfs /dev/sdx1 rw",
                              "30 1 8:16 / /media/x ro - iso9660 /dev/sdx ro"}) {
        put_file(root_ / "proc/self/mountinfo", mount);
        expect_refusal(flash({"--yes", link}), "is mounted on /media/x");
    }
}

TEST_F(Flash, RefusesAnImageThatIsCutShort) {
    fs::copy_file(build_path("darter.iso"), root_ / "cut.img");
    fs::resize_file(root_ / "cut.img", fs::file_size(root_ / "cut.img") / 2);
    expect_refusal(flash({"--image", root_ / "cut.img", stick_}), "cut.img is cut short");
}

TEST_F(Flash, VerifyingFindsOneWrongByte) {
    const darter::Image image{build_path("darter.iso")};
    const darter::Disk disk = darter::claim_disk(stick_, image.size(), root_.path());
    const auto quietly = [](uint64_t, uint64_t) {};
    darter::write_image(image, disk, quietly);
    ASSERT_EQ(pwrite(disk.file.get(), "x", 1, 40'000'000), 1);
    EXPECT_THAT([&] { darter::verify_image(image, disk, quietly); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("wrong at byte 40000000")));
}

// A copy of ./darter whose system tools only write down how they were called.
class Script : public testing::Test {
protected:
    Script() {
        fs::create_directories(root_ / "my clone");
        fs::copy_file(source_path("darter"), root_ / "my clone/darter");
        for (const std::string tool : {"apt-get", "cmake", "ctest"})
            put_script(root_ / ("bin/" + tool), "echo " + tool + R"( "$*" >>"${0%/*}/log")");
        put_script(root_ / "bin/sudo", R"(echo sudo >>"${0%/*}/log"; exec "$@")");
        put_script(root_ / "bin/id", "echo 1000");
        put_script(root_ / "bin/uname", "echo x86_64");
        put_script(root_ / "bin/dpkg-query", R"(for name; do
            case $name in nasm | libgtest-dev) ;; *) printf 'installed:%s ' "$name" ;; esac
        done)");
        put_script(root_ / "my clone/build/bin/darter", R"(printf '[%s]' "$@"; exit 7)");
        write_file(root_ / "bin/log", "");
    }

    Arguments command(const Arguments& arguments) const {
        return Arguments{"env", "PATH=" + root_ / "bin:/usr/bin:/bin", root_ / "my clone/darter"} +
               arguments;
    }
    std::string log() const { return read_file(root_ / "bin/log"); }

    const TemporaryFolder root_;
};

TEST_F(Script, RunInstallsOnlyWhatRunningLacksAndHandsOver) {
    const Result result = run(command({"run", "-c", "a; b"}));
    EXPECT_EQ(result.status, 7);
    EXPECT_EQ(result.out, "[run][-c][a; b]");
    EXPECT_THAT(result.err, HasSubstr("will install them: nasm\n"));
    EXPECT_THAT(log(), HasSubstr("sudo\napt-get"));
    EXPECT_THAT(log(), HasSubstr("install -y --no-install-recommends nasm\n"));
    EXPECT_THAT(log(), HasSubstr("-DBUILD_TESTING=OFF"));
}

TEST_F(Script, TestAsRootInstallsTheTestPackagesWithoutSudo) {
    put_script(root_ / "bin/id", "echo 0");
    EXPECT_EQ(run(command({"test"})).status, 0);
    EXPECT_THAT(log(), HasSubstr("nasm libgtest-dev\n"));
    EXPECT_THAT(log(), HasSubstr("ctest"));
    EXPECT_THAT(log(), Not(HasSubstr("sudo")));
}

TEST_F(Script, OnATerminalItAsksAndTakesNoForAnAnswer) {
    Session session = Session::on_terminal(command({"run"}));
    ASSERT_TRUE(session.expect("Go ahead?"));
    session.send("n\n");
    EXPECT_EQ(session.finish(), 2);
    EXPECT_EQ(log(), "");
}

} // namespace
