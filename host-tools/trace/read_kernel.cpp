// Fills a KernelContents from an ELF file. ktr/layout.h describes the two sections that it reads.

#include <elf.h>

#include <algorithm>

#include "host-tools/trace/elf_file.h"
#include "host-tools/trace/error.h"
#include "host-tools/trace/kernel_image.h"
#include "host-tools/trace/source_lines.h"
#include "host-tools/trace/variables.h"

namespace trace {
namespace {

class KernelFile {
public:
    explicit KernelFile(const ElfFile& file)
        : file_(file), sections_(file.sections()), symbols_(file.symbols()) {}

    void read_into(KernelContents& kernel) const {
        const ElfFile::Section& sites = section("ktr_sites");
        if (symbols_.empty())
            refuse("is stripped: a trace needs its symbols");
        if (kernel.build_id.empty())
            refuse("has no build id");
        const auto version = load<uint32_t>(bytes_at(symbol("ktr_layout_version")));
        if (version != ktr::LAYOUT_VERSION)
            refuse("has KTR layout " + std::to_string(version) + ", which needs a newer ktrdump");

        kernel.sites_address = sites.address;
        kernel.state_address = symbol("ktr_state");
        kernel.start_address = section(".text").address;
        for (const ElfFile::Section& section : sections_) {
            kernel.end_address = std::max(kernel.end_address, section.address + section.size);
            if ((section.flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC)
                kernel.sections.push_back({section.address, section.bytes});
        }
        if (std::ranges::count(symbols_, "__tsan_read4", &ElfFile::Symbol::name) != 0)
            kernel.checker = {symbol("service_text_start"), symbol("memory_text_start"),
                              symbol("memory_text_end"),    symbol("checked_text_start"),
                              symbol("own_text_start"),     symbol("checked_text_end")};
        if (file_.word_bytes() == sizeof(uint32_t))
            read_tables<uint32_t>(kernel);
        else
            read_tables<uint64_t>(kernel);
    }

private:
    [[noreturn]] void refuse(const std::string& why) const {
        throw Error(file_.path() + " " + why);
    }

    const ElfFile::Section& section(const std::string& name) const {
        const auto found = std::ranges::find(sections_, name, &ElfFile::Section::name);
        if (found == sections_.end())
            refuse("is not a whole Darter kernel: it has no section " + name);
        if (found->bytes.size() != found->size)
            refuse("lacks the contents of its section " + name);
        return *found;
    }

    uint64_t symbol(const std::string& name) const {
        const auto found = std::ranges::find(symbols_, name, &ElfFile::Symbol::name);
        if (found == symbols_.end())
            refuse("is stripped: it has no symbol " + name);
        return found->address;
    }

    std::string_view bytes_at(uint64_t address) const {
        for (const ElfFile::Section& section : sections_) {
            if ((section.flags & SHF_ALLOC) != 0 &&
                address - section.address < section.bytes.size())
                return section.bytes.substr(address - section.address);
        }
        refuse("is damaged: its KTR tables point outside it");
    }

    std::string string_at(uint64_t address) const {
        const std::string_view bytes = bytes_at(address);
        return std::string{bytes.substr(0, bytes.find('\0'))};
    }

    template <typename Word>
    void read_tables(KernelContents& kernel) const {
        using Declaration = ktr::EventRecord<Word>;
        const ElfFile::Section& events = section("ktr_events");
        if (events.size / sizeof(Declaration) > ktr::MAX_EVENTS)
            refuse("declares more than " + std::to_string(ktr::MAX_EVENTS) + " events");
        for (uint64_t at = 0; at < events.size; at += sizeof(Declaration)) {
            const auto event = load<Declaration>(events.bytes, at);
            kernel.declarations.push_back(
                {string_at(event.name), string_at(event.format), string_at(event.kinds)});
        }
        const ElfFile::Section& sites = section("ktr_sites");
        for (uint64_t at = 0; at < sites.size; at += ktr::SITE_BYTES) {
            const auto site = load<ktr::SiteRecord<Word, Word>>(sites.bytes, at);
            const uint64_t declaration = (site.event - events.address) / sizeof(Declaration);
            kernel.logs.push_back(
                {static_cast<uint32_t>(declaration), string_at(site.file), site.line});
        }
    }

    const ElfFile& file_;
    std::vector<ElfFile::Section> sections_;
    std::vector<ElfFile::Symbol> symbols_;
};

// The two functions keep the file alive, and so the bytes of its sections.
void add_program(KernelContents& kernel, const std::shared_ptr<const ElfFile>& file) {
    KernelContents::Program program{UINT64_MAX, 0};
    for (const ElfFile::Section& section : file->sections()) {
        if ((section.flags & SHF_ALLOC) == 0)
            continue;
        program = {std::min(program.start, section.address),
                   std::max(program.end, section.address + section.size)};
        if ((section.flags & SHF_WRITE) == 0)
            kernel.sections.push_back({section.address, section.bytes});
    }
    kernel.programs.push_back(program);
    std::ranges::move(read_functions(*file), std::back_inserter(kernel.functions));
    std::ranges::stable_sort(kernel.functions, {}, &Function::address);

    const auto is_mine = [program](uint64_t at) { return at >= program.start && at < program.end; };
    kernel.source_of = [=, others = kernel.source_of,
                        lines = std::make_shared<SourceLines>(file)](uint64_t address) {
        return is_mine(address) ? lines->at(address) : others(address);
    };
    kernel.variable_at = [=, others = kernel.variable_at,
                          all = std::make_shared<Variables>(file)](uint64_t at, uint64_t bytes) {
        return is_mine(at) ? all->at(at, bytes) : others(at, bytes);
    };
}

} // namespace

KernelContents read_kernel(const std::string& path) {
    const auto file = std::make_shared<const ElfFile>(path);
    KernelContents kernel;
    kernel.path = path;
    kernel.build_id = file->build_id();
    kernel.word_bytes = file->word_bytes();
    KernelFile{*file}.read_into(kernel);
    kernel.functions = read_functions(*file);
    kernel.source_of = [lines = std::make_shared<SourceLines>(file)](uint64_t address) {
        return lines->at(address);
    };
    kernel.variable_at = [all = std::make_shared<Variables>(file)](uint64_t at, uint64_t bytes) {
        return all->at(at, bytes);
    };
    kernel.storage = file;
    for (const ElfFile::Section& section : file->sections()) {
        if (section.name == SOURCE_LIST)
            kernel.source_list = section.bytes;
        if (section.name.starts_with(PROGRAM_SECTIONS))
            add_program(kernel,
                        std::make_shared<const ElfFile>("a program in " + path, section.bytes));
    }
    return kernel;
}

} // namespace trace
