// Decides what a request needs compiled and linked, and has Ninja do it.
#pragma once

#include "host-tools/darter/build/build_request.h"
#include "host-tools/darter/build/recipe.h"

namespace darter {

// The linker's map, beside kernel.elf, and how its names of the student's and --with objects start.
constexpr const char* LINK_MAP = "/kernel.map";
constexpr const char* OWN_OBJECTS = "out/own/";

struct Products {
    bool is_checked = false;
    std::string warnings;
    std::map<std::string, std::string> programs; // the file of each, by its name in /bin
    std::vector<std::string>
        with_programs; // the names of those of --with, or else of the student's
    std::vector<std::string> workload_objects; // see CustomKernel::workloads()
};

// Leaves kernel.elf in `out`, a new folder. Throws BuildError.
Products build_products(const BuildRequest& request, const Recipe& recipe, const std::string& out);

} // namespace darter
