#include "host-tools/trace/variables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>

#include "host-tools/trace/elf_file.h"

namespace trace {
namespace {

constexpr int DEEPEST_TYPE = 64;

Dwarf_Word constant_of(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
    return value;
}

// Without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die& die) {
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr ||
        dwarf_peel_type(&type, &type) < 0)
        return std::nullopt;
    return type;
}

uint64_t size_of(Dwarf_Die& type) {
    Dwarf_Word size = 0;
    dwarf_aggregate_size(&type, &size);
    return size;
}

std::string_view name_in(Dwarf_Die& die) {
    const char* name = dwarf_diename(&die);
    return name != nullptr ? name : "";
}

template <typename Visit>
void for_each_child(Dwarf_Die& parent, Visit visit) {
    Dwarf_Die child;
    for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
        visit(child);
}

// Appends "[2].count": the smallest part of the type that holds all of the bytes.
void append_part(std::string& path, Dwarf_Die type, uint64_t offset, uint64_t bytes, int depth) {
    if (depth == DEEPEST_TYPE || name_in(type).starts_with("Atomic<"))
        return;
    if (dwarf_tag(&type) == DW_TAG_array_type) {
        uint64_t stride = size_of(type);
        for_each_child(type, [&](Dwarf_Die& dimension) {
            stride /= std::max<uint64_t>(constant_of(dimension, DW_AT_count), 1);
            stride = stride != 0 && offset % stride + bytes <= stride ? stride : 0;
            if (stride == 0)
                return;
            path += fmt::format("[{}]", offset / stride);
            offset %= stride;
        });
        if (const auto element = type_of(type); element && stride != 0)
            append_part(path, *element, offset, bytes, depth + 1);
        return;
    }
    if (dwarf_tag(&type) == DW_TAG_union_type) {
        // Its members share their bytes, so none is the name. With only one, it is that member.
        std::vector<Dwarf_Die> members;
        for_each_child(type, [&](Dwarf_Die& child) {
            if (dwarf_tag(&child) == DW_TAG_member)
                members.push_back(child);
        });
        if (const auto only = members.size() == 1 ? type_of(members[0]) : std::nullopt)
            append_part(path, *only, offset, bytes, depth + 1);
        return;
    }
    bool found = false;
    for_each_child(type, [&](Dwarf_Die& member) {
        const bool is_part = dwarf_tag(&member) == DW_TAG_inheritance ||
                             (dwarf_tag(&member) == DW_TAG_member &&
                              dwarf_hasattr(&member, DW_AT_data_member_location) != 0 &&
                              dwarf_hasattr(&member, DW_AT_bit_size) == 0);
        auto part = is_part && !found ? type_of(member) : std::nullopt;
        const uint64_t start = constant_of(member, DW_AT_data_member_location);
        if (!part || offset < start || offset - start + bytes > size_of(*part))
            return;
        const size_t before = path.size();
        if (!name_in(member).empty())
            path += fmt::format(".{}", name_in(member));
        append_part(path, *part, offset - start, bytes, depth + 1);
        found = path.size() != before; // an empty base class takes no room
    });
}

std::optional<uint64_t> fixed_address(Dwarf_Die& variable) {
    Dwarf_Attribute attribute;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_attr(&variable, DW_AT_location, &attribute) == nullptr ||
        dwarf_getlocation(&attribute, &operations, &count) != 0 || count != 1 ||
        operations[0].atom != DW_OP_addr)
        return std::nullopt;
    return operations[0].number;
}

template <typename Visit>
void for_each_variable(Dwarf_Die& scope, int depth, Visit& visit) {
    for_each_child(scope, [&](Dwarf_Die& child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable)
            visit(child);
        else if (depth < DEEPEST_TYPE && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                                          tag == DW_TAG_lexical_block))
            for_each_variable(child, depth + 1, visit);
    });
}

} // namespace

Variables::Variables(std::shared_ptr<const ElfFile> file)
    : file_(std::move(file)), dwarf_(dwarf_begin_elf(file_->handle(), DWARF_C_READ, nullptr)) {}

Variables::~Variables() {
    dwarf_end(dwarf_);
}

void Variables::read_next_unit() {
    Dwarf_Die unit;
    const bool is_there = dwarf_offdie(dwarf_, unread_->back(), &unit) != nullptr;
    unread_->pop_back();
    auto add = [this](Dwarf_Die& variable) {
        const std::optional<uint64_t> address = fixed_address(variable);
        if (auto type = address ? type_of(variable) : std::nullopt)
            by_address_[*address] = {std::string{name_in(variable)}, size_of(*type),
                                     dwarf_dieoffset(&*type)};
    };
    if (is_there)
        for_each_variable(unit, 0, add);
}

// Checked files are linked last, so units are read from the last, and only as far as need be.
std::optional<Variable> Variables::at(uint64_t address, uint64_t bytes) {
    const std::lock_guard guard{mutex_};
    if (!unread_) {
        unread_.emplace();
        Dwarf_Die root;
        for (Dwarf_CU* unit = nullptr;
             dwarf_ != nullptr &&
             dwarf_get_units(dwarf_, unit, &unit, nullptr, nullptr, &root, nullptr) == 0;)
            unread_->push_back(dwarf_dieoffset(&root));
    }
    auto next = by_address_.upper_bound(address);
    const auto is_inside = [&] {
        return next != by_address_.begin() &&
               address - std::prev(next)->first < std::prev(next)->second.size;
    };
    for (; !is_inside() && !unread_->empty(); next = by_address_.upper_bound(address))
        read_next_unit();
    if (next == by_address_.begin())
        return std::nullopt;

    const auto& [start, entry] = *std::prev(next);
    Variable variable{entry.name, entry.name, start, entry.size};
    Dwarf_Die type;
    if (dwarf_offdie(dwarf_, entry.type, &type) != nullptr && is_inside())
        append_part(variable.path, type, address - start, bytes, 0);
    return variable;
}

} // namespace trace
