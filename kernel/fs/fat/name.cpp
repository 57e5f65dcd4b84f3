#include "kernel/fs/fat/name.h"

#include "kernel/lib/format.h"
#include "kernel/lib/string.h"
#include "kernel/lib/unicode.h"

namespace fat {
namespace {

constexpr size_t BASE_BYTES = 8;
constexpr size_t EXTENSION_BYTES = 3;
// In Slot::lower_case. Windows and mtools store "name.ext" so, with no long name.
constexpr uint8_t LOWER_CASE_BASE = 0x08;
constexpr uint8_t LOWER_CASE_EXTENSION = 0x10;
constexpr uint16_t PADDING_UNIT = 0xffff;

char to_upper(char letter) {
    return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

char to_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_among(uint32_t code, const char* list) {
    while (*list != '\0' && static_cast<uint8_t>(*list) != code)
        list++;
    return *list != '\0';
}

bool fits_long_name(uint32_t code) {
    return code >= ' ' && !is_among(code, "\"*/:<>?\\|");
}

bool fits_short_name(uint8_t byte) {
    return fits_long_name(byte) && byte <= '~' && !is_among(byte, "+,;=[]");
}

// Section 7.2.
uint8_t checksum_of(const ShortName& name) {
    uint8_t sum = 0;
    for (const uint8_t byte : name.bytes)
        sum = static_cast<uint8_t>((sum << 7 | sum >> 1) + byte);
    return sum;
}

// Returns where the text goes on.
char* copy_from_field(char* text, Span<const uint8_t> field, bool lower_case) {
    while (!field.empty() && field[field.size() - 1] == ' ')
        field = field.first(field.size() - 1);
    for (const uint8_t byte : field) {
        const char shown = byte < ' ' || byte > '~' || byte == '/' ? '_' : static_cast<char>(byte);
        *text++ = lower_case ? to_lower(shown) : shown;
    }
    return text;
}

// Returns how much of the field it filled.
size_t copy_to_field(Span<uint8_t> field, const char* text, const char* end) {
    size_t length = 0;
    for (; text < end && length < field.size(); text++) {
        if (*text != ' ' && *text != '.')
            field[length++] = fits_short_name(*text) ? to_upper(*text) : '_';
    }
    return length;
}

} // namespace

bool same_name(const char* a, const char* b) {
    for (; to_upper(*a) == to_upper(*b); a++, b++) {
        if (*a == '\0')
            return true;
    }
    return false;
}

// FNV-1a
uint32_t name_hash(const char* name) {
    uint32_t hash = 2166136261;
    for (; *name != '\0'; name++)
        hash = (hash ^ static_cast<uint8_t>(to_upper(*name))) * 16777619;
    return hash;
}

void short_name_text(const Slot& slot, Span<char> text) {
    const Span<const uint8_t> bytes{slot.name.bytes};
    char* dot = copy_from_field(text.data(), bytes.first(BASE_BYTES),
                                (slot.lower_case & LOWER_CASE_BASE) != 0);
    char* end = copy_from_field(dot + 1, bytes.subspan(BASE_BYTES),
                                (slot.lower_case & LOWER_CASE_EXTENSION) != 0);
    *end = '\0';
    *dot = end == dot + 1 ? '\0' : '.';
}

ShortName make_short_name(const char* name, uint32_t tail) {
    while (*name == '.' || *name == ' ')
        name++;
    const char* end = name + strlen(name);
    const char* last_dot = end;
    for (const char* at = name; at < end; at++) {
        if (*at == '.')
            last_dot = at;
    }

    char ending[BASE_BYTES + 1] = "";
    const size_t ending_bytes = tail != 0 ? format_text(ending, "~%u", tail) : 0;
    ShortName result{};
    memset(result.bytes, ' ', sizeof(result.bytes));
    const size_t length = copy_to_field({result.bytes, BASE_BYTES - ending_bytes}, name, last_dot);
    memcpy(&result.bytes[length], ending, ending_bytes);
    copy_to_field({&result.bytes[BASE_BYTES], EXTENSION_BYTES}, last_dot, end);
    return result;
}

Error LongName::assign(const char* name) {
    // A name has no more units than bytes, so it fits.
    static_assert(NAME_BYTES <= MOST_SLOTS * LongSlot::UNITS);
    length_ = 0;
    while (*name != '\0') {
        const uint32_t code = take_utf8(name);
        if (code == NOT_A_CHARACTER || !fits_long_name(code))
            return Error::bad_name;
        length_ += put_utf16(&units_[length_], code);
    }
    return length_ == 0 || is_among(units_[length_ - 1], ". ") ? Error::bad_name : Error::none;
}

LongSlot LongName::slot(size_t index, const ShortName& owner) const {
    const size_t ordinal = slots() - index;
    uint16_t units[LongSlot::UNITS];
    for (size_t i = 0; i < LongSlot::UNITS; i++) {
        const size_t at = (ordinal - 1) * LongSlot::UNITS + i;
        units[i] = at < length_ ? units_[at] : at == length_ ? 0 : PADDING_UNIT;
    }

    LongSlot slot{};
    slot.ordinal = static_cast<uint8_t>(ordinal | (index == 0 ? LongSlot::HIGHEST : 0));
    slot.attributes = ATTRIBUTES_OF_LONG_SLOT;
    slot.checksum = checksum_of(owner);
    memcpy(slot.first_units, &units[0], sizeof(slot.first_units));
    memcpy(slot.middle_units, &units[5], sizeof(slot.middle_units));
    memcpy(slot.last_units, &units[11], sizeof(slot.last_units));
    return slot;
}

void LongName::add(const LongSlot& slot) {
    const size_t ordinal = slot.ordinal & ~LongSlot::HIGHEST;
    if ((slot.ordinal & LongSlot::HIGHEST) != 0) {
        length_ = ordinal * LongSlot::UNITS;
        slots_missing_ = ordinal;
        checksum_ = slot.checksum;
    }
    if (ordinal == 0 || ordinal > MOST_SLOTS || ordinal != slots_missing_ ||
        slot.checksum != checksum_) {
        forget();
        return;
    }
    uint16_t* units = &units_[--slots_missing_ * LongSlot::UNITS];
    memcpy(&units[0], slot.first_units, sizeof(slot.first_units));
    memcpy(&units[5], slot.middle_units, sizeof(slot.middle_units));
    memcpy(&units[11], slot.last_units, sizeof(slot.last_units));
}

bool LongName::belongs_to(const ShortName& owner) const {
    return length_ > 0 && slots_missing_ == 0 && checksum_ == checksum_of(owner);
}

bool LongName::to_text(Span<char> text) const {
    size_t length = 0;
    for (Span<const uint16_t> units{units_, length_}; !units.empty() && units[0] != 0;) {
        const uint32_t code = take_utf16(units);
        if (code == NOT_A_CHARACTER || code < ' ' || code == '/')
            return false;
        char bytes[LONGEST_UTF8];
        const size_t count = put_utf8(bytes, code);
        if (length + count >= text.size())
            return false;
        memcpy(&text[length], bytes, count);
        length += count;
    }
    text[length] = '\0';
    return length > 0 && !same_text(text.data(), ".") && !same_text(text.data(), "..");
}

} // namespace fat
