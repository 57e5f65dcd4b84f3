#include "labs/runner/lab_build.h"

#include "host-tools/darter/system/files.h"
#include "host-tools/trace/kernel_image.h"
#include "host-tools/trace/source_files.h"

#include <algorithm>
#include <filesystem>

namespace darter::labs {
namespace {

// Messages, events and gdb then all name the file that the student edits.
std::string as_in_work_folder(const Lab& lab, const std::string& name, const std::string& text) {
    constexpr std::string_view BYTE_ORDER_MARK = "\xef\xbb\xbf";
    const size_t start = text.starts_with(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size() : 0;
    return fmt::format("#line 1 \"{}{}/{}\"\n{}", WORK_FOLDER, lab.name, name, text.substr(start));
}

BuildRequest checked_if(bool is_checked, BuildRequest request) {
    request.unchecked = !is_checked;
    request.needs_checker = is_checked; // as for `darter run --schedule`
    return request;
}

} // namespace

BuildRequest request_for(const Lab& lab, const Answer& answer, const std::string& arch) {
    using Author = OverlayFile::Author;
    const std::string& harness = lab.places.harness;
    // Of two files with one path, the later counts.
    std::map<std::string, OverlayFile> files;
    for (const std::string& name : list_folder(in_tree(harness))) {
        const std::string path = fmt::format("{}/{}", harness, name);
        if (std::filesystem::is_regular_file(in_tree(path)))
            files[path] = {path, read_file(in_tree(path)), Author::harness};
    }
    for (const auto& [path, text] : patched_files(lab))
        files[path] = {path, text, files.contains(path) ? Author::harness : Author::tree};
    for (const std::string& path : lab.files) {
        const std::string name = base_name(path);
        files[path] = {path, as_in_work_folder(lab, name, answer.at(name)), Author::student,
                       trace::source_list_line(fmt::format("{}{}/{}", WORK_FOLDER, lab.name, name),
                                               answer.at(name))};
    }

    BuildRequest request{.arch = arch, .include_folders = {lab.places.starter, harness}};
    for (auto& [path, file] : files)
        request.overlay.push_back(std::move(file));
    return request;
}

LabBuild::LabBuild(const AnswerName& name, const Answer& answer, const std::string& arch,
                   bool is_checked)
    : lab_{*name.lab}, kernel_{checked_if(is_checked, request_for(lab_, answer, arch))},
      build_{kernel_.build()}, student_sites_{kernel_.address_of_own_sites()} {
    build_.flags = {"--lab", name.text()};
    if (!is_checked)
        build_.flags.emplace_back("--unchecked");
}

bool LabBuild::is_trusted(const Event& event) const {
    const trace::Site& site = *event.site;
    const uint64_t address =
        site.type->kernel->contents().sites_address + uint64_t{site.number} * ktr::SITE_BYTES;
    if (address < student_sites_ && !site.file.starts_with(WORK_FOLDER))
        return true;
    return std::any_of(lab_.vouched_events.begin(), lab_.vouched_events.end(),
                       [&](const std::string& glob) { return event.is(glob); });
}

} // namespace darter::labs
