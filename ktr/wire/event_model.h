// What the encoder and the decoder of an event frame both learn as the frame goes by. Events
// repeat: the same few paths follow each other in the same order, with arguments that stay put or
// advance by a step. So both sides guess, and the wire carries only where the guess was wrong.
// Every frame starts from nothing, which is why damage to one costs no other.
#pragma once

#include "ktr/layout.h"
#include "ktr/wire/status.h"

namespace ktr {

// The start of an event frame's body.
struct EventsHead {
    uint32_t cpu;
    Tally tally;        // before the frame's first event
    uint64_t timestamp; // of that event
    uint64_t horizon;   // neither this frame nor a later one has an event older than this
};

// The first digit of each record in the frame. To the first four, add the mask of wrong guesses.
namespace tag {
constexpr uint32_t MASKS = 16;
constexpr uint32_t EXPECTED_PATH = 0;
constexpr uint32_t KNOWN_PATH = 16;
constexpr uint32_t LIKE_EXPECTED_PATH = 32; // the same site, through other callers
constexpr uint32_t LIKE_KNOWN_PATH = 48;
constexpr uint32_t NEW_SITE = 64; // plus the number of argument words
constexpr uint32_t NEW_THREAD = 75;
constexpr uint32_t KNOWN_THREAD = 76;
} // namespace tag

constexpr uint32_t MAX_FRAME_EVENTS = 320; // the most that one damaged byte can cost
constexpr uint32_t MAX_PATHS = 192;
constexpr uint32_t MAX_FRAME_THREADS = 32;
constexpr size_t MAX_COMMAND_BYTES = 500;

// A name's bytes are sent less this, so that a letter is one digit.
constexpr uint8_t NAME_BIAS = 'A';

// A mask has four bits. The last stands for the fourth word and all after it.
constexpr uint32_t mask_bit(size_t word) {
    return 1U << (word < 3 ? word : 3);
}

// One argument word of a path.
template <typename Word>
struct Guess {
    Word next;
    Word step;        // what `next` advances by
    Word last_change; // a change becomes the step when it comes twice

    Word last() const { return next - step; }
    void confirm() { next += step; }

    void correct(Word actual) {
        const Word change = actual - last();
        step = change == last_change ? change : 0;
        last_change = change;
        next = actual + step;
    }
};

// A site, reached through two particular callers.
template <typename Word>
struct Path {
    uint32_t site;
    uint32_t caller1;
    uint32_t caller2;
    uint32_t word_count;
    Path* successor; // the path that followed it last time
    Guess<Word> words[EntryRecord<Word>::WORDS];

    // A new way to a known site will probably go on as the old one did.
    void take_after(const Path& model) {
        site = model.site;
        word_count = model.word_count;
        successor = model.successor;
        for (size_t i = 0; i < word_count; i++)
            words[i] = {model.words[i].last(), 0, 0};
    }
};

} // namespace ktr
