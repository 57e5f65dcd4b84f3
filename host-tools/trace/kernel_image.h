// All that a trace leaves out, and that the kernel's ELF file knows: the events' names and formats,
// where each is logged, the functions, the string literals and the source lines.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "host-tools/trace/event.h"
#include "host-tools/trace/function.h"

namespace trace {

// The section that has each source file's checksum, as md5sum prints them. Of two for one path, the
// later counts. Its name has it stripped with the rest of what only the host needs.
constexpr std::string_view SOURCE_LIST = ".debug_darter_sources";

struct SourceFrame {
    std::string function;
    std::string file;
    uint32_t line;
};

struct Variable {
    std::string name;
    std::string path; // "table[2].count": the part of it that was asked about
    uint64_t address;
    uint64_t size;
};

// Whose code is where, in a kernel with checked files: kernel/check/code.h explains it.
struct CodeRanges {
    uint64_t services = 0;
    uint64_t memory = 0;
    uint64_t rest = 0;
    uint64_t checked = 0;
    uint64_t own = 0;
    uint64_t end = 0;

    bool is_service(uint64_t pc) const {
        return pc >= services && pc < (checked != own ? memory : rest);
    }
    bool is_checked(uint64_t pc) const { return (pc >= checked && pc < end) || is_program(pc); }
    bool is_own(uint64_t pc) const { return (pc >= own && pc < end) || is_program(pc); }
    bool is_program(uint64_t pc) const { return pc != 0 && pc < services; }
};

// How the names start of the sections in which a kernel carries user programs, each a whole ELF
// file.
constexpr std::string_view PROGRAM_SECTIONS = ".debug_program_";

// A kernel as plain data, with the programs that it carries. read_kernel() fills it from a file; a
// test may fill it by hand.
struct KernelContents {
    struct Declaration {
        std::string name;
        std::string format;
        std::string kinds; // of ktr::Kind
    };
    struct Log {
        uint32_t declaration;
        std::string file;
        uint32_t line;
    };
    struct ReadOnlySection {
        uint64_t address;
        std::string_view bytes; // kept alive by `storage`
    };

    struct Program {
        uint64_t start;
        uint64_t end;
    };

    std::string path;
    std::string build_id; // lower-case hex
    uint32_t word_bytes = 8;
    std::vector<Declaration> declarations;
    std::vector<Log> logs;
    std::vector<Function> functions; // sorted by address
    std::vector<ReadOnlySection> sections;
    uint64_t start_address = 0; // of all that it takes in memory
    uint64_t end_address = 0;
    uint64_t sites_address = 0; // of the section ktr_sites
    uint64_t state_address = 0; // of ktr_state
    std::function<std::vector<SourceFrame>(uint64_t address)> source_of;
    std::function<std::optional<Variable>(uint64_t address, uint64_t bytes)> variable_at;
    std::string_view source_list; // the section SOURCE_LIST
    std::vector<Program> programs;
    std::optional<CodeRanges> checker; // only if it has kernel/check/
    std::shared_ptr<const void> storage;
};

// Throws an Error that says why, if the file is not a Darter kernel with its symbols.
KernelContents read_kernel(const std::string& path);

// "i386" or "x86_64".
const char* architecture_name(uint32_t word_bytes);

class KernelImage {
public:
    // Throws if a format and its kinds do not agree.
    explicit KernelImage(KernelContents contents);
    KernelImage(const KernelImage&) = delete;
    KernelImage& operator=(const KernelImage&) = delete;

    static std::shared_ptr<const KernelImage> load(const std::string& path) {
        return std::make_shared<const KernelImage>(read_kernel(path));
    }

    const KernelContents& contents() const { return contents_; }
    const std::string& build_id() const { return contents_.build_id; }
    uint32_t word_bytes() const { return contents_.word_bytes; }

    // Each is at the place of its number. Two files may declare events of the same name.
    const std::vector<EventType>& event_types() const { return types_; }
    const std::vector<Site>& sites() const { return sites_; }

    // Whether the address is in the lower part of the address space, which belongs to a process.
    bool is_users(uint64_t address) const;
    // Whether it is in the code or the globals of one of the programs.
    bool is_in_program(uint64_t address) const;
    // Of a caller or a literal, of which an event keeps only the low half.
    uint64_t whole_address(uint32_t low_half) const;

    // Null if the address is in no function. For a return address, ask about the byte before it.
    const Function* function_at(uint64_t address) const;
    // "zfree+33", or the address in hex.
    std::string describe(uint64_t address) const;
    // The innermost inlined frame first, and the real function last. Empty without DWARF.
    std::vector<SourceFrame> source_of(uint64_t address) const;

    // The global that holds these bytes, or else the nearest below them. None without DWARF.
    std::optional<Variable> variable_at(uint64_t address, uint64_t bytes) const;

    // A string literal's text; or for a program's lock, the name of the global at that address.
    std::string_view name_at(uint64_t address) const;

    // From `address` to the end of its read-only section. Empty if it is in none.
    std::string_view bytes_at(uint64_t address) const;
    std::optional<std::string_view> string_at(uint64_t address) const;

    // The T that is constructed from this kernel, made only the first time that it is asked for.
    template <typename T>
    const T& derived() const {
        const std::lock_guard guard{derived_mutex_};
        std::shared_ptr<const void>& made = derived_[typeid(T)];
        if (made == nullptr)
            made = std::make_shared<const T>(*this);
        return *static_cast<const T*>(made.get());
    }

private:
    mutable std::mutex derived_mutex_;
    mutable std::map<std::type_index, std::shared_ptr<const void>> derived_;
    mutable std::mutex sources_mutex_;
    mutable std::map<uint64_t, std::vector<SourceFrame>> sources_; // since DWARF is slow to search
    mutable std::map<uint64_t, std::string> names_;                // the same mutex guards these
    KernelContents contents_;
    std::vector<EventType> types_;
    std::vector<Site> sites_;
};

} // namespace trace
