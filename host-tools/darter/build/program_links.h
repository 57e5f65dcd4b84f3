// The steps that link a build's user programs.
#pragma once

#include "host-tools/darter/build/ninja_file.h"
#include "host-tools/darter/build/recipe.h"

namespace darter {

bool defines_main(const std::string& object);

class ProgramLinks {
public:
    ProgramLinks(const Recipe& recipe, const Arguments& library, NinjaFile& ninja)
        : recipe_{recipe}, library_{library}, ninja_{ninja} {}

    // Each leaves the program in out/FILE.
    void add_plain(const std::string& file, const Arguments& objects);
    // Such a program gets an address that no other has, and kernel.elf carries a copy of it. So a
    // trace's reader finds its symbols wherever it finds the kernel's. Throws past
    // MOST_OWN_PROGRAMS.
    void add_own(const std::string& file, const Arguments& objects, bool is_checked);

    const Arguments& objects_for_kernel() const { return for_kernel_; }

private:
    void link(const std::string& file, const Arguments& objects, const Arguments& flags);

    const Recipe& recipe_;
    const Arguments& library_;
    NinjaFile& ninja_;
    Arguments for_kernel_;
};

} // namespace darter
