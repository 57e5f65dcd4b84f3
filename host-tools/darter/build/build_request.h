// What is to go into a kernel, beyond the tree as the main build compiled it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace darter {

// A file that is laid over the tree, in place of one that is there or beside them. Each .cpp is
// built into the kernel, and each .c that is no part of the user library becomes a program.
struct OverlayFile {
    enum class Author : uint8_t { tree, harness, student };

    std::string path; // from the top of the tree
    std::string text;
    Author author = Author::tree;
    std::string source_list_line{}; // if its #line stands for another file: that one's
};

struct BuildRequest {
    std::string arch;
    std::vector<OverlayFile> overlay{};
    std::vector<std::string> include_folders{}; // of the overlay; no file of the tree needs them

    std::vector<std::string> with{};    // --with: the user's files, by the user's paths
    std::vector<std::string> checked{}; // --checked: globs of the kernel's files
    bool unchecked = false;
    bool needs_checker = false; // link kernel/check/ even if no file is checked, for the explorer

    bool in_real_time = false; // make darter.iso, and not the replay image
};

} // namespace darter
