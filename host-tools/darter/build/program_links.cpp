#include "host-tools/darter/build/program_links.h"

#include "host-tools/trace/elf_file.h"
#include "host-tools/trace/kernel_image.h"

#include <algorithm>
#include <fmt/core.h>

namespace darter {
namespace {

// On i386 the heap of the last must still fit below the shadow.
constexpr size_t MOST_OWN_PROGRAMS = 8;
constexpr uint64_t FIRST_ADDRESS = 256 << 20;
constexpr uint64_t SPACING = 128 << 20;

} // namespace

bool defines_main(const std::string& object) {
    const trace::ElfFile file{object};
    return std::ranges::any_of(file.symbols(), [](const trace::ElfFile::Symbol& symbol) {
        return symbol.name == "main" && symbol.global && symbol.section != 0;
    });
}

void ProgramLinks::link(const std::string& file, const Arguments& objects, const Arguments& flags) {
    const std::string whole = "out/" + file + ".elf";
    Arguments inputs = objects;
    Arguments command{recipe_.one("linker")};
    command += flags;
    command += recipe_.all("user_link_flags");
    command += objects;
    command += {"-o", whole, "--start-lib"};
    command += library_;
    ninja_.add({"link", whole, inputs += library_, command += {"--end-lib"}});
    // The kernel needs only the symbols and the line table, to say where a program faulted.
    ninja_.add({"link",
                "out/" + file,
                {whole},
                {recipe_.one("objcopy"), "--strip-debug", "--keep-section=.debug_line", whole,
                 "out/" + file}});
}

void ProgramLinks::add_plain(const std::string& file, const Arguments& objects) {
    link(file, objects, {});
}

void ProgramLinks::add_own(const std::string& file, const Arguments& objects, bool is_checked) {
    if (for_kernel_.size() == MOST_OWN_PROGRAMS)
        throw std::runtime_error{
            fmt::format("at most {} of the files may define main", MOST_OWN_PROGRAMS)};
    // All its names but main are hidden, so its own `time` or `read` is not the library's too.
    const std::string joined = "out/" + file + ".joined.o";
    const std::string own = "out/" + file + ".own.o";
    Arguments join{recipe_.one("linker"), "--relocatable", "-o", joined};
    ninja_.add({"link", joined, objects, join += objects});
    ninja_.add({"link",
                own,
                {joined},
                {recipe_.one("objcopy"), "--keep-global-symbol=main", joined, own}});

    Arguments inputs{own};
    for (const std::string& object : is_checked ? recipe_.all("user_check_objects") : Arguments{})
        inputs.push_back("main/" + object);
    link(file, inputs,
         {fmt::format("--defsym=libc_load_address={}",
                      FIRST_ADDRESS + for_kernel_.size() * SPACING)});

    const std::string whole = "out/" + file + ".elf";
    const std::string carried = "out/" + file + ".carried.o";
    ninja_.add({"link",
                carried,
                {whole},
                {recipe_.one("nasm"), "-f", recipe_.one("nasm_format"),
                 fmt::format("-DNAME={}{}", trace::PROGRAM_SECTIONS, for_kernel_.size()),
                 fmt::format("-DFILE='{}'", whole), "-o", carried, "kernel/debug/carried.asm"}});
    for_kernel_.push_back(carried);
}

} // namespace darter
