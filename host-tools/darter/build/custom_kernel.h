// A kernel with a lab or the user's own files in it. It takes the main build's objects, and
// compiles only what differs from them. The same request gives the same kernel in any folder, so
// the grader and `darter run --lab` boot the very same one.
#pragma once

#include "host-tools/darter/build/build_request.h"
#include "host-tools/darter/build/ninja_file.h"
#include "host-tools/darter/machine/build.h"
#include "host-tools/darter/system/temporary_folder.h"

namespace darter {

class CustomKernel {
public:
    // Throws BuildError if a file does not compile or link.
    explicit CustomKernel(const BuildRequest& request);

    // It has the one image that was asked for, and lasts as long as this object.
    const Build& build() const { return build_; }
    const std::string& warnings() const { return warnings_; }

    // Those that the --with files define, in their order; with no such file, the overlay's.
    std::vector<std::string> workloads() const;
    // The paths of the programs that the --with files make; with no such file, the student's.
    const std::vector<std::string>& programs() const { return programs_; }
    // The user's own objects are linked last, so every site from this address on is the user's.
    uint64_t address_of_own_sites() const;

private:
    TemporaryFolder folder_;
    std::string arch_;
    Build build_;
    std::string warnings_;
    std::vector<std::string> workload_objects_;
    std::vector<std::string> programs_;
};

// Of any kernel, custom or not.
bool has_workload(const std::string& kernel_path, const std::string& name);

} // namespace darter
