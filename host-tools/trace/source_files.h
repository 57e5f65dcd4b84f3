// The text of a kernel's source files. The kernel has each file's checksum, so a file is quoted
// only if it is the very one that was compiled: a line of another version would mislead.
#pragma once

#include <filesystem>
#include <map>

#include "host-tools/trace/kernel_image.h"

namespace trace {

constexpr uintmax_t LARGEST_SOURCE_BYTES = 4 << 20;

// A line of the section SOURCE_LIST.
std::string source_list_line(const std::string& path, std::string_view text);

// What the kernel has for that file. Empty if it has none.
std::string_view source_checksum(const KernelImage& kernel, const std::string& file);

class SourceFiles {
public:
    struct Excerpt {
        uint32_t first_line = 0;
        std::vector<std::string> lines{}; // not escaped; tabs have become spaces
        std::string why_none{};
    };

    // It looks in the current folder, and in those that hold this program or the kernel.
    explicit SourceFiles(const KernelImage& kernel);

    // That line, and up to `around` more on each side.
    Excerpt excerpt(const std::string& file, uint32_t line, uint32_t around);
    // The code at "FILE:LINE", or nothing.
    std::string line_at(const std::string& source);

private:
    Excerpt read(const std::string& file) const;

    const KernelImage& kernel_;
    std::vector<std::filesystem::path> folders_;
    std::map<std::string, Excerpt> files_;
};

} // namespace trace
