// A little-endian x86 ELF file of either class, mapped into memory by libelf.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace trace {

class ElfFile {
public:
    struct Section {
        std::string_view name;
        uint32_t type;
        uint64_t flags;
        uint64_t address;
        uint64_t size;
        std::string_view bytes; // empty if it takes no room in the file
    };
    struct Segment {
        uint32_t type;
        uint64_t virtual_address;
        uint64_t physical_address;
        uint64_t size;
        std::string_view bytes; // fewer than `size` if the file is cut short
    };
    struct Symbol {
        std::string_view name;
        uint64_t address;
        uint64_t size;
        uint8_t type;
        bool global;
        uint32_t section;
    };
    struct Note {
        std::string_view owner;
        uint32_t type;
        std::string_view bytes;
    };

    // Throws an Error if it is anything else.
    explicit ElfFile(std::string path);
    // One that lies in another.
    ElfFile(std::string path, std::string_view bytes);
    ElfFile(const ElfFile&) = delete;
    ElfFile& operator=(const ElfFile&) = delete;
    ~ElfFile();

    const std::string& path() const { return path_; }
    Elf* handle() const { return elf_; }
    uint32_t word_bytes() const { return word_bytes_; }
    bool is_core() const { return is_core_; }

    std::vector<Section> sections() const;
    std::vector<Segment> segments() const;
    std::vector<Symbol> symbols() const;
    // In lower-case hex. Empty if it has none.
    std::string build_id() const;

    static std::vector<Note> notes_in(std::string_view bytes);

private:
    std::string_view file_bytes(uint64_t offset, uint64_t size) const;

    void read_header();

    std::string path_;
    std::string copy_;
    Elf* elf_ = nullptr;
    uint32_t word_bytes_ = 0;
    bool is_core_ = false;
};

std::string hex_of(std::string_view bytes);

// The T that lies at `offset`, however it is aligned. Zeros stand for what is beyond the end.
template <typename T>
T load(std::string_view bytes, uint64_t offset = 0) {
    T value{};
    if (offset < bytes.size())
        bytes.copy(reinterpret_cast<char*>(&value), sizeof(T), offset);
    return value;
}

} // namespace trace
