#include "host-tools/trace/source_files.h"

#include <md5.h>

#include <algorithm>
#include <fstream>
#include <sstream>

namespace trace {
namespace {

constexpr size_t TAB_WIDTH = 4;

std::vector<std::string> source_lines_in(std::string_view text) {
    std::vector<std::string> lines{1};
    for (size_t at = 0; at < text.size(); at++) {
        if (text.substr(at, 2) == "\r\n")
            continue;
        if (text[at] == '\n' || text[at] == '\r')
            lines.emplace_back();
        else if (text[at] == '\t')
            lines.back().append(TAB_WIDTH - lines.back().size() % TAB_WIDTH, ' ');
        else
            lines.back() += text[at];
    }
    return lines;
}

} // namespace

SourceFiles::SourceFiles(const KernelImage& kernel) : kernel_(kernel), folders_{"."} {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
    folders_.insert(folders_.end(), {prefix / "..", prefix / "share/darter/source"});
    // TREE/build/ARCH/kernel.elf
    folders_.push_back(fs::absolute(kernel.contents().path, ignored).parent_path() / "../..");
}

std::string source_list_line(const std::string& path, std::string_view text) {
    char checksum[MD5_DIGEST_STRING_LENGTH];
    MD5Data(reinterpret_cast<const uint8_t*>(text.data()), text.size(), checksum);
    return std::string{checksum} + "  " + std::filesystem::path{path}.lexically_normal().string() +
           "\n";
}

std::string_view source_checksum(const KernelImage& kernel, const std::string& file) {
    constexpr size_t DIGITS = 2 * size_t{MD5_DIGEST_LENGTH};
    const std::string_view list = kernel.contents().source_list;
    const size_t name = list.rfind(source_list_line(file, "").substr(DIGITS));
    return name == std::string_view::npos || name < DIGITS ? ""
                                                           : list.substr(name - DIGITS, DIGITS);
}

SourceFiles::Excerpt SourceFiles::read(const std::string& file) const {
    const std::string_view checksum = source_checksum(kernel_, file);
    if (checksum.empty())
        return {.why_none = "The kernel has no checksum of " + file + ", so it is not quoted."};
    bool has_namesake = false;
    for (const std::filesystem::path& folder : folders_) {
        std::error_code is_no_file; // for which the size is the largest number
        if (std::filesystem::file_size(folder / file, is_no_file) > LARGEST_SOURCE_BYTES)
            continue;
        std::ostringstream text;
        text << std::ifstream{folder / file}.rdbuf();
        if (source_list_line(file, text.str()).starts_with(checksum))
            return {1, source_lines_in(text.str())};
        has_namesake = true;
    }
    return {.why_none =
                file + (has_namesake ? " is not the version that this kernel was built from."
                                     : " was not found from the current folder.")};
}

SourceFiles::Excerpt SourceFiles::excerpt(const std::string& file, uint32_t line, uint32_t around) {
    if (!files_.contains(file))
        files_.emplace(file, read(file));
    const Excerpt& whole = files_.at(file);
    if (line == 0 || line > whole.lines.size())
        return {.why_none = whole.why_none};
    const uint32_t first = line - std::min(around, line - 1);
    const auto last = static_cast<uint32_t>(std::min<size_t>(line + around, whole.lines.size()));
    return {first, {whole.lines.begin() + first - 1, whole.lines.begin() + last}};
}

std::string SourceFiles::line_at(const std::string& source) {
    const size_t colon = source.rfind(':');
    if (colon == std::string::npos)
        return "";
    const Excerpt found =
        excerpt(source.substr(0, colon), std::strtoul(&source[colon + 1], nullptr, 10), 0);
    return found.lines.empty() ? "" : found.lines[0];
}

} // namespace trace
