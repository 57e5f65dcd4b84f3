#include "host-tools/trace/kernel_image.h"

#include <algorithm>

#include "host-tools/trace/arguments.h"
#include "host-tools/trace/error.h"

namespace trace {
namespace {

constexpr size_t LONGEST_LITERAL = 4096;

bool is_kind(char kind) {
    return std::string_view{"iuIUpsxnctv"}.find(kind) != std::string_view::npos;
}

// The NAME of a text that ends in "NAME=" or "NAME=0x". Empty if it does not.
std::string label_ending(std::string_view text) {
    if (text.ends_with("0x"))
        text.remove_suffix(2);
    if (!text.ends_with('='))
        return "";
    text.remove_suffix(1);
    size_t start = text.size();
    while (start > 0 &&
           (std::isalnum(static_cast<uint8_t>(text[start - 1])) != 0 || text[start - 1] == '_'))
        start--;
    return std::string{text.substr(start)};
}

// Splits the type's format into its parameters. False if it does not agree with `kinds`.
bool parse_format(EventType& type, std::string_view kinds, uint32_t word_bytes) {
    uint32_t words = 0;
    const char* rest = type.format.c_str();
    for (ktr::Conversion next; (next = ktr::next_conversion(rest)).start != nullptr;) {
        type.after.append(rest, next.start);
        rest = next.end;
        const size_t position = type.parameters.size();
        if (next.letter == '%') {
            type.after += '%';
            continue;
        }
        if (position == kinds.size() || !is_kind(kinds[position]))
            return false;
        if (position == 0 && kinds[0] == static_cast<char>(ktr::Kind::place))
            return false; // it describes the argument before it
        std::string label = label_ending(type.after);
        if (label.empty() || find_parameter(type, label) != nullptr)
            label = "arg" + std::to_string(position);
        const auto kind = static_cast<ktr::Kind>(kinds[position]);
        type.parameters.push_back({label, type.after, next, kind, words});
        type.after.clear();
        words += static_cast<uint32_t>(ktr::words_of(kind, word_bytes));
    }
    type.after += rest;
    return type.parameters.size() == kinds.size() && words <= ktr::ARGUMENT_BYTES / word_bytes;
}

} // namespace

const char* architecture_name(uint32_t word_bytes) {
    return word_bytes == 4 ? "i386" : "x86_64";
}

KernelImage::KernelImage(KernelContents contents) : contents_(std::move(contents)) {
    types_.reserve(contents_.declarations.size()); // a Conversion points into its type's format
    for (const KernelContents::Declaration& declared : contents_.declarations) {
        const auto number = static_cast<uint32_t>(types_.size());
        types_.push_back({number, declared.name, declared.format, {}, "", this});
        if (!parse_format(types_.back(), declared.kinds, word_bytes()))
            throw Error(contents_.path + ": the format of " + declared.name + " is damaged");
    }
    for (const KernelContents::Log& log : contents_.logs) {
        if (log.declaration >= types_.size())
            throw Error(contents_.path + ": the section ktr_sites is damaged");
        const auto number = static_cast<uint32_t>(sites_.size());
        sites_.push_back({number, &types_[log.declaration], log.file, log.line});
    }
}

bool KernelImage::is_users(uint64_t address) const {
    return address < (word_bytes() == sizeof(uint32_t) ? 3ULL << 30 : 1ULL << 47) &&
           address < contents_.start_address;
}

bool KernelImage::is_in_program(uint64_t address) const {
    return std::ranges::any_of(contents_.programs, [&](const KernelContents::Program& program) {
        return address >= program.start && address < program.end;
    });
}

uint64_t KernelImage::whole_address(uint32_t low_half) const {
    return is_in_program(low_half) ? low_half
                                   : (contents_.sites_address & ~uint64_t{UINT32_MAX}) | low_half;
}

const Function* KernelImage::function_at(uint64_t address) const {
    const auto after =
        std::ranges::upper_bound(contents_.functions, address, {}, &Function::address);
    if (after == contents_.functions.begin())
        return nullptr;
    const Function& function = *std::prev(after);
    return address - function.address < function.size ? &function : nullptr;
}

std::string KernelImage::describe(uint64_t address) const {
    const Function* function = function_at(address);
    if (function == nullptr)
        return address_text(address);
    return function->name + '+' + std::to_string(address - function->address);
}

std::vector<SourceFrame> KernelImage::source_of(uint64_t address) const {
    if (!contents_.source_of)
        return {};
    const std::lock_guard guard{sources_mutex_};
    const auto [found, is_new] = sources_.try_emplace(address);
    if (is_new)
        found->second = contents_.source_of(address);
    return found->second;
}

std::optional<Variable> KernelImage::variable_at(uint64_t address, uint64_t bytes) const {
    const bool is_in_image = address >= contents_.start_address && address < contents_.end_address;
    return (is_in_image || is_in_program(address)) && contents_.variable_at
               ? contents_.variable_at(address, bytes)
               : std::nullopt;
}

std::string_view KernelImage::name_at(uint64_t address) const {
    constexpr uint64_t MORE_THAN_ANY_FIELD = 12; // of a lock, so that the name ends at the lock
    if (const auto literal = string_at(address); literal || !is_users(address))
        return literal.value_or("");
    if (!is_in_program(address))
        return "(unnamed)";
    const std::lock_guard guard{sources_mutex_};
    const auto [found, is_new] = names_.try_emplace(address);
    if (is_new)
        found->second = variable_at(address, MORE_THAN_ANY_FIELD).value_or(Variable{}).path;
    return found->second;
}

std::string_view KernelImage::bytes_at(uint64_t address) const {
    for (const KernelContents::ReadOnlySection& section : contents_.sections) {
        if (address - section.address < section.bytes.size())
            return section.bytes.substr(address - section.address);
    }
    return {};
}

std::optional<std::string_view> KernelImage::string_at(uint64_t address) const {
    const std::string_view bytes = bytes_at(address).substr(0, LONGEST_LITERAL);
    const size_t length = bytes.find('\0');
    if (length == std::string_view::npos)
        return std::nullopt;
    return bytes.substr(0, length);
}

} // namespace trace
