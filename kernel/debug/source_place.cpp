// A line table is a program for a little machine, which gives rows of address, file and line as it
// runs (DWARF 4, 6.2). Each row covers the addresses up to the next one's.

#include "kernel/debug/source_place.h"

#include "kernel/debug/elf.h"
#include "kernel/debug/file_cursor.h"
#include "kernel/lib/string.h"

namespace {

constexpr size_t MOST_SECTIONS = 64;
constexpr uint16_t LINE_TABLE_VERSION = 4;

// The opcodes that matter here (6.2.5). The header says how to skip the others.
enum Opcode : uint8_t {
    EXTENDED = 0,
    COPY = 1,
    ADVANCE_PC = 2,
    ADVANCE_LINE = 3,
    SET_FILE = 4,
    CONST_ADD_PC = 8,
    FIXED_ADVANCE_PC = 9,
};
constexpr uint8_t EXTENDED_END_SEQUENCE = 1;
constexpr uint8_t EXTENDED_SET_ADDRESS = 2;

// The header's fixed part (6.2.4).
struct Rules {
    uint8_t instruction_bytes, operations_per_instruction, default_is_statement;
    int8_t line_base;
    uint8_t line_range, opcode_base;
};

struct Row {
    uintptr_t address = 0;
    uint32_t file = 1;
    uint32_t line = 1;
    bool ends_sequence = false;
};

Result<elf::Section> section_at(File& program, size_t index) {
    const auto header = TRY(elf::read_entry<elf::Header>(program, 0));
    if (index >= min<size_t>(header.section_count, MOST_SECTIONS))
        return Error::not_found;
    return elf::read_entry<elf::Section>(program, header.sections_offset, index);
}

void read_name(File& program, const elf::Section& strings, uint32_t offset, Span<char> name) {
    FileCursor cursor{program, strings.offset, strings.bytes};
    cursor.skip(offset);
    cursor.take(name.size()).text(name);
}

Result<elf::Section> section_called(File& program, const char* wanted) {
    const auto header = TRY(elf::read_entry<elf::Header>(program, 0));
    const elf::Section names = TRY(section_at(program, header.section_names_index));
    for (size_t index = 0;; index++) {
        const elf::Section section = TRY(section_at(program, index));
        char name[16];
        read_name(program, names, section.name, name);
        if (same_text(name, wanted))
            return section;
    }
}

// Runs one instruction, and returns whether it gives a row.
bool step(FileCursor& code, const Rules& rules, const uint8_t* operand_counts, Row& row) {
    const uint8_t opcode = code.byte();
    if (opcode >= rules.opcode_base) {
        row.address += (opcode - rules.opcode_base) / rules.line_range;
        row.line += rules.line_base + (opcode - rules.opcode_base) % rules.line_range;
        return true;
    }
    switch (opcode) {
    case EXTENDED: {
        FileCursor operands = code.take(code.unsigned_number());
        const uint8_t kind = operands.byte();
        if (kind == EXTENDED_SET_ADDRESS)
            row.address = operands.fixed<uintptr_t>();
        row.ends_sequence = kind == EXTENDED_END_SEQUENCE;
        return row.ends_sequence;
    }
    case ADVANCE_PC:
        row.address += code.unsigned_number();
        return false;
    case ADVANCE_LINE:
        row.line += code.signed_number();
        return false;
    case SET_FILE:
        row.file = code.unsigned_number();
        return false;
    case CONST_ADD_PC:
        row.address += (UINT8_MAX - rules.opcode_base) / rules.line_range;
        return false;
    case FIXED_ADVANCE_PC:
        row.address += code.fixed<uint16_t>();
        return false;
    default:
        for (size_t i = 0; i < operand_counts[opcode]; i++)
            code.unsigned_number();
        return opcode == COPY;
    }
}

// `lists` is at the header's directories, which its files follow. Both count from 1.
Result<SourceLine> name_row(FileCursor lists, const Row& row) {
    SourceLine found{.line = row.line};
    FileCursor directories = lists;
    while (lists.peek() != 0)
        lists.text();
    lists.skip(1);

    uint32_t directory = 0;
    for (uint32_t file = 0; file < row.file; file++) {
        if (lists.peek() == 0)
            return Error::not_found;
        lists.text(found.file);
        directory = lists.unsigned_number();
        lists.unsigned_number(); // its time
        lists.unsigned_number(); // its size
    }
    for (; directory > 0 && directories.peek() != 0; directory--)
        directories.text(found.directory);
    // The compiler gives line 0 to code that belongs to no one line.
    return row.line != 0 ? Result{found} : Error::not_found;
}

// A unit holds the table of one source file.
Result<SourceLine> search_unit(FileCursor unit, uintptr_t address) {
    if (unit.fixed<uint16_t>() != LINE_TABLE_VERSION)
        return Error::not_supported;
    FileCursor header = unit.take(unit.fixed<uint32_t>());
    const auto rules = header.fixed<Rules>();
    if (rules.line_range == 0 || rules.instruction_bytes != 1)
        return Error::not_supported;
    uint8_t operand_counts[UINT8_MAX] = {};
    for (size_t opcode = 1; opcode < rules.opcode_base; opcode++)
        operand_counts[opcode] = header.byte();

    Row row;
    Row previous{.ends_sequence = true};
    while (!unit.at_end()) {
        if (!step(unit, rules, operand_counts, row))
            continue;
        if (!previous.ends_sequence && previous.address <= address && address < row.address)
            return name_row(header, previous);
        previous = row;
        if (row.ends_sequence)
            row = {};
    }
    return Error::not_found;
}

} // namespace

Result<UserFunction> find_function(File& program, VirtAddr address) {
    const elf::Section table = TRY(section_called(program, ".symtab"));
    for (FileCursor symbols{program, table.offset, table.bytes}; !symbols.at_end();) {
        const auto symbol = symbols.fixed<elf::Symbol>();
        if ((symbol.info & elf::SYMBOL_TYPE_MASK) == elf::SYMBOL_FUNCTION &&
            address.value - symbol.address < symbol.bytes) {
            UserFunction found{.start = {symbol.address}};
            read_name(program, TRY(section_at(program, table.link)), symbol.name, found.name);
            return found;
        }
    }
    return Error::not_found;
}

Result<SourceLine> find_line(File& program, VirtAddr address) {
    const elf::Section table = TRY(section_called(program, ".debug_line"));
    for (FileCursor units{program, table.offset, table.bytes}; !units.at_end();) {
        const Result<SourceLine> found =
            search_unit(units.take(units.fixed<uint32_t>()), address.value);
        if (found.ok())
            return found;
    }
    return Error::not_found;
}
