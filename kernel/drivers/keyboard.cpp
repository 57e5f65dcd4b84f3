// All keyboards share one state, so Shift on one of them shifts a letter on another.

#include "kernel/drivers/keyboard.h"

#include "kernel/drivers/input.h"
#include "kernel/lib/atomic.h"

namespace {

// HID Usage Tables, chapter 10.
constexpr uint8_t KEY_A = 0x04;
constexpr uint8_t KEY_Z = 0x1d;
constexpr uint8_t KEY_CAPS_LOCK = 0x39;
constexpr uint8_t KEY_PAD_SLASH = 0x54;
constexpr uint8_t KEY_LEFT_CONTROL = 0xe0;
constexpr uint8_t KEY_LAST_MODIFIER = 0xe7;

// From KEY_A on, and from KEY_PAD_SLASH on. The keypad acts as if Num Lock were always on.
constexpr char PLAIN[] = "abcdefghijklmnopqrstuvwxyz1234567890\r\x1b\x7f\t -=[]\\\\;'`,./";
constexpr char SHIFTED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()\r\x1b\x7f\t _+{}||:\"~<>?";
constexpr char KEYPAD[] = "/*-+\r1234567890.\\";
static_assert(KEY_A + sizeof(PLAIN) - 1 == KEY_CAPS_LOCK && sizeof(SHIFTED) == sizeof(PLAIN));

struct SpecialKey {
    uint8_t usage;
    const char* sequence;
};
constexpr SpecialKey SPECIAL_KEYS[] = {
    {0x4a, "\x1b[H"},  // Home
    {0x4c, "\x1b[3~"}, // Delete
    {0x4d, "\x1b[F"},  // End
    {0x4f, "\x1b[C"},  // right
    {0x50, "\x1b[D"},  // left
    {0x51, "\x1b[B"},  // down
    {0x52, "\x1b[A"},  // up
};

// One bit for each modifier, in the order of their usages: four on the left, four on the right.
constexpr uint8_t EITHER_CONTROL = 0x11;
constexpr uint8_t EITHER_SHIFT = 0x22;
constexpr char CONTROL_CODE_BITS = 0x1f;

// Relaxed throughout: they publish no other data.
Atomic<uint8_t> modifiers;
Atomic<bool> caps_lock;
Atomic<bool> was_used;

void set_modifier(uint8_t usage, bool pressed) {
    const auto bit = static_cast<uint8_t>(1U << (usage - KEY_LEFT_CONTROL));
    if (pressed)
        modifiers.fetch_or(bit, relaxed);
    else
        modifiers.fetch_and(static_cast<uint8_t>(~bit), relaxed);
}

char main_block_character(uint8_t usage) {
    const uint8_t held = modifiers.load(relaxed);
    const bool is_letter = usage <= KEY_Z;
    if (is_letter && (held & EITHER_CONTROL) != 0)
        return static_cast<char>(PLAIN[usage - KEY_A] & CONTROL_CODE_BITS);
    const bool shifted = ((held & EITHER_SHIFT) != 0) != (is_letter && caps_lock.load(relaxed));
    return shifted ? SHIFTED[usage - KEY_A] : PLAIN[usage - KEY_A];
}

void type_special(uint8_t usage) {
    for (const SpecialKey& key : SPECIAL_KEYS) {
        if (key.usage != usage)
            continue;
        for (const char* next = key.sequence; *next != '\0'; next++)
            input_put(*next);
    }
}

void press(uint8_t usage) {
    if (usage == KEY_CAPS_LOCK)
        caps_lock.store(!caps_lock.load(relaxed), relaxed);
    else if (usage >= KEY_A && usage < KEY_CAPS_LOCK)
        input_put(main_block_character(usage));
    else if (usage >= KEY_PAD_SLASH && usage < KEY_PAD_SLASH + sizeof(KEYPAD) - 1)
        input_put(KEYPAD[usage - KEY_PAD_SLASH]);
    else
        type_special(usage);
}

} // namespace

void keyboard_key(uint8_t hid_usage, bool pressed) {
    if (pressed && hid_usage != 0)
        was_used.store(true, relaxed);
    if (hid_usage >= KEY_LEFT_CONTROL && hid_usage <= KEY_LAST_MODIFIER)
        set_modifier(hid_usage, pressed);
    else if (pressed)
        press(hid_usage);
}

bool keyboard_was_used() {
    return was_used.load(relaxed);
}
