// KTR's data as it lies in the kernel's image and memory. The host reads these same structures
// from an ELF file or a core, so each takes the kernel's word type as a parameter and is padded
// to look the same to every compiler.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ktr {

// Raise it when anything here changes, and teach the host to read both.
constexpr uint32_t LAYOUT_VERSION = 1;

constexpr uint32_t MAX_RINGS = 32;
constexpr size_t ARGUMENT_BYTES = 40;
constexpr size_t TEXT_BYTES = 16;

// How an argument is stored. An event's `kinds` is a string of these.
enum class Kind : char {
    signed_word = 'i',    // one word
    unsigned_word = 'u',  // one word
    signed_64 = 'I',      // 64 bits: on i386 two words, the low one first
    unsigned_64 = 'U',    // the same
    pointer = 'p',        // one word
    literal = 's',        // the address of a string in the kernel's image
    text = 'x',           // TEXT_BYTES of a string, padded with zeros
    named = 'n',          // an object's address, then the address of its name in the image
    current_thread = 'c', // the address of the thread that logs
    other_thread = 't',   // a thread's address, then its id
    place = 'v',          // 64 bits: a Place, of the address in the argument before
};

// What the host needs, besides an address and the kernel's DWARF, to name the variable there.
struct Place {
    static constexpr size_t MOST_BYTES = 8192;
    static constexpr uint16_t TOO_FAR = UINT16_MAX; // an offset that is not known
    // A program's blocks from malloc() are items with no name.
    enum class Area : uint16_t { other, item, page, stack };

    // The low half of a literal's address, or 0: a zone's name, or the compiler's list of the
    // variables in a frame.
    uint32_t name;
    uint16_t offset;     // in the item, the page or the frame
    uint16_t bytes : 14; // how many are accessed
    Area area : 2;
};

constexpr size_t words_of(Kind kind, size_t word_bytes) {
    switch (kind) {
    case Kind::signed_64:
    case Kind::unsigned_64:
    case Kind::place:
        return sizeof(uint64_t) / word_bytes;
    case Kind::text:
        return TEXT_BYTES / word_bytes;
    case Kind::named:
    case Kind::other_thread:
        return 2;
    default:
        return 1;
    }
}

// One KTR_EVENT, in the section ktr_events. `Text` is const char* in the kernel, and an address
// of the kernel's size on the host.
template <typename Text>
struct EventRecord {
    Text name;
    Text format;
    Text kinds;
    bool enabled;
};

// One KTR_LOG, in the section ktr_sites. Its place there is its number on the wire.
constexpr size_t SITE_BYTES = 32;

template <typename EventPointer, typename Text>
struct alignas(SITE_BYTES) SiteRecord {
    EventPointer event;
    Text file;
    uint32_t line;
};

// One event in a ring: a cache line. The kernel's code and sites lie within 4 GiB of each other,
// so the low half of such an address is enough.
template <typename Word>
struct EntryRecord {
    static constexpr size_t WORDS = ARGUMENT_BYTES / sizeof(Word);

    uint32_t time_low;
    uint32_t time_high;
    uint32_t site; // the site's address, plus the number of argument words
    uint32_t label;
    uint32_t caller1;
    uint32_t caller2;
    Word words[WORDS];

    uint64_t timestamp() const { return uint64_t{time_high} << 32 | time_low; }
    size_t word_count() const { return site % SITE_BYTES; }
    uint32_t site_number(uint32_t first_site) const { return (site - first_site) / SITE_BYTES; }
};

// One CPU's ring: ktr/ring.h explains it. Event N is in entries[N & mask].
template <typename Word>
struct alignas(64) RingRecord {
    // The producer's cache line.
    Word entries;
    Word mask;
    Word begun;    // events that the CPU has begun to write
    Word finished; // events that it has written: the same, or one fewer
    Word vacant;   // the address of the entry that the next event takes
    Word end;      // the address after the last entry

    // The reader's.
    alignas(64) uint64_t counted; // `finished` at the last look, without i386's wrap-around
    int64_t clock_offset;         // brings this CPU's timestamps to the boot CPU's scale

    // How many events the CPU has logged, given a value read from `finished`.
    uint64_t count(Word finished_now) const {
        return counted + static_cast<Word>(finished_now - static_cast<Word>(counted));
    }
};

// A thread under one name: see ktr/labels.h. Label N is in labels[N % MAX_LABELS].
struct Label {
    static constexpr size_t NAME_BYTES = 24;

    uint32_t serial; // N, or 0 while the slot is being written
    uint32_t thread;
    char name[NAME_BYTES];
};
constexpr uint32_t MAX_LABELS = 4096;

// Which events are on, from a moment onwards. A bit's number is the event's place in ktr_events.
constexpr uint32_t MAX_EVENTS = 512;

struct alignas(8) Switches {
    uint64_t since;
    uint32_t generation; // counts the changes, from 1
    uint32_t event_count;
    uint8_t bits[MAX_EVENTS / 8];

    // The last of a boot lists no events.
    bool ends_run() const { return event_count == 0; }
    bool fit(size_t kernel_events) const { return ends_run() || event_count == kernel_events; }
    bool is_on(uint32_t event) const { return (bits[event / 8] >> (event % 8) & 1) != 0; }
    void turn_on(uint32_t event) { bits[event / 8] |= 1 << (event % 8); }
};
constexpr uint32_t SWITCH_HISTORY = 16;

// Everything else that a reader of the rings needs. The kernel's is the symbol ktr_state.
template <typename RingType>
struct StateRecord {
    uint64_t timestamp_hz;
    uint32_t cpus;
    uint32_t generation; // the newest is in switches[generation % SWITCH_HISTORY]
    Switches switches[SWITCH_HISTORY];
    Label labels[MAX_LABELS];
    RingType rings[MAX_RINGS];
};

} // namespace ktr
