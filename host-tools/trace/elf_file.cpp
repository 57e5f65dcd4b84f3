#include "host-tools/trace/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host-tools/trace/error.h"

namespace trace {

ElfFile::ElfFile(std::string path) : path_(std::move(path)) {
    const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        throw system_error("cannot open " + path_);
    elf_version(EV_CURRENT);
    struct stat status {};
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        elf_ = elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    if (elf_ != nullptr)
        elf_cntl(elf_, ELF_C_FDREAD);
    close(descriptor);
    read_header();
}

ElfFile::ElfFile(std::string path, std::string_view bytes)
    : path_(std::move(path)), copy_(bytes), elf_(elf_memory(copy_.data(), copy_.size())) {
    read_header();
}

void ElfFile::read_header() {
    GElf_Ehdr header{};
    const bool is_elf = elf_ != nullptr && gelf_getehdr(elf_, &header) != nullptr;
    if (!is_elf || (header.e_machine != EM_386 && header.e_machine != EM_X86_64)) {
        elf_end(elf_);
        throw Error(path_ + (is_elf ? " is not for i386 or x86_64" : " is not an ELF file"));
    }
    word_bytes_ = header.e_machine == EM_386 ? 4 : 8;
    is_core_ = header.e_type == ET_CORE;
}

ElfFile::~ElfFile() {
    elf_end(elf_);
}

std::string_view ElfFile::file_bytes(uint64_t offset, uint64_t size) const {
    size_t file_size = 0;
    const char* file = elf_rawfile(elf_, &file_size);
    if (file == nullptr || offset > file_size)
        return {};
    return std::string_view{file, file_size}.substr(offset, size);
}

std::vector<ElfFile::Section> ElfFile::sections() const {
    size_t names = 0;
    elf_getshdrstrndx(elf_, &names);
    std::vector<Section> found(1); // section 0 is always empty
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        const char* name = elf_strptr(elf_, names, header.sh_name);
        const uint64_t stored = header.sh_type == SHT_NOBITS ? 0 : header.sh_size;
        found.push_back({name != nullptr ? name : "", header.sh_type, header.sh_flags,
                         header.sh_addr, header.sh_size, file_bytes(header.sh_offset, stored)});
    }
    return found;
}

std::vector<ElfFile::Segment> ElfFile::segments() const {
    std::vector<Segment> found;
    GElf_Phdr header{};
    for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; i++) {
        found.push_back({header.p_type, header.p_vaddr, header.p_paddr, header.p_filesz,
                         file_bytes(header.p_offset, header.p_filesz)});
    }
    return found;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
    std::vector<Symbol> found;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
        GElf_Shdr header{};
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data* data = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; i++) {
            const char* name = elf_strptr(elf_, header.sh_link, symbol.st_name);
            found.push_back({name != nullptr ? name : "", symbol.st_value, symbol.st_size,
                             static_cast<uint8_t>(GELF_ST_TYPE(symbol.st_info)),
                             GELF_ST_BIND(symbol.st_info) != STB_LOCAL, symbol.st_shndx});
        }
    }
    return found;
}

std::vector<ElfFile::Note> ElfFile::notes_in(std::string_view bytes) {
    const auto padded = [](uint64_t size) { return (size + 3) & ~uint64_t{3}; };
    std::vector<Note> found;
    for (uint64_t at = 0; at + sizeof(Elf32_Nhdr) <= bytes.size();) {
        const auto header = load<Elf32_Nhdr>(bytes, at);
        const uint64_t owner_at = at + sizeof(header);
        const uint64_t body_at = owner_at + padded(header.n_namesz);
        if (body_at + header.n_descsz > bytes.size())
            break;
        const std::string_view owner = bytes.substr(owner_at, header.n_namesz);
        found.push_back({owner.substr(0, owner.find('\0')), header.n_type,
                         bytes.substr(body_at, header.n_descsz)});
        at = body_at + padded(header.n_descsz);
    }
    return found;
}

std::string ElfFile::build_id() const {
    for (const Section& section : sections()) {
        if (section.type != SHT_NOTE)
            continue;
        for (const Note& note : notes_in(section.bytes)) {
            if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID)
                return hex_of(note.bytes);
        }
    }
    return "";
}

std::string hex_of(std::string_view bytes) {
    constexpr std::string_view HEX = "0123456789abcdef";
    std::string text;
    for (const char byte : bytes) {
        text += HEX[static_cast<uint8_t>(byte) >> 4];
        text += HEX[static_cast<uint8_t>(byte) & 0xf];
    }
    return text;
}

} // namespace trace
