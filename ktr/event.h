// Declaring and logging an event. Declare it at the top of the file that logs it:
//
//     KTR_EVENT(zone, free, "ZONE=%s ITEM=%p", const char*, void*);
//     ...
//     KTR_LOG(zone_free, zone.name, item);
//
// ktr/arguments.h lists the types. The name, format, file and line stay in the kernel's image,
// where ktrdump finds them: a new event needs no change anywhere else. Logging takes no lock and
// never waits, so it is safe in any context. A disabled event does not evaluate its arguments.
#pragma once

#include <arch/inline.h>

#include "ktr/arguments.h"
#include "ktr/format.h"

#ifndef KTR_OMIT
#define KTR_OMIT "" // the classes that are compiled out, separated by spaces
#endif

namespace ktr {

using Event = EventRecord<const char*>;
using Site = SiteRecord<const Event*, const char*>;

constexpr bool is_listed(const char* word, const char* list) {
    while (*list != '\0') {
        const char* rest = word;
        for (; *rest != '\0' && *rest == *list; rest++)
            list++;
        if (*rest == '\0' && (*list == ' ' || *list == '\0'))
            return true;
        while (*list != '\0' && *list++ != ' ') {
        }
    }
    return false;
}

template <typename... Types>
struct Signature {
    static constexpr size_t WORDS = (Argument<Types>::WORDS + ... + 0);
    static constexpr char KINDS[] = {static_cast<char>(Argument<Types>::KIND)..., '\0'};
    static_assert(WORDS <= Entry::WORDS, "KTR_EVENT: the arguments take more than 40 bytes");

    static constexpr bool fits(const char* format) {
        const Expected expected[] = {{Argument<Types>::CONVERSION, Argument<Types>::LENGTH}..., {}};
        return format_fits(format, expected, sizeof...(Types));
    }

    // `frame` is that of the function that logs.
    INLINE_UNCHECKED static void log(const Site& site, const void* frame, Types... values) {
        arch::interrupts_pause();
        Entry& entry = begin_entry(values...);

        const arch::Timestamp now = arch::timestamp_halves();
        publish(entry.time_low, now.low);
        publish(entry.time_high, now.high);
        const char* site_and_words = reinterpret_cast<const char*>(&site) + WORDS;
        publish(entry.site, static_cast<uint32_t>(reinterpret_cast<Word>(site_and_words)));
        publish(entry.label, uint32_t{arch::local()->label});
        const Callers callers = cpu_ktr_caller(frame);
        publish(entry.caller1, static_cast<uint32_t>(callers.first));
        publish(entry.caller2, static_cast<uint32_t>(callers.second));

        arch::local()->ring->finish(entry);
        arch::interrupts_resume();
    }

private:
    [[gnu::always_inline]] static void store([[maybe_unused]] Word* words, Types... values) {
        ((Argument<Types>::store(words, values), words += Argument<Types>::WORDS), ...);
    }

    [[gnu::always_inline]] static Entry& begin_entry(Types... values) {
        if constexpr (WORDS != arch::SCRATCH_REGISTERS) {
            Entry& entry = arch::local()->ring->begin();
            store(entry.words, values...);
            return entry;
        } else {
            // The entry's address would take one register too many, which the function would have
            // to save even while the event is off. So the first word waits in memory.
            Word words[WORDS];
            store(words, values...);
            arch::local()->parked_word = words[0];
            Entry& entry = arch::local()->ring->begin();
            for (size_t i = 1; i < WORDS; i++)
                publish(entry.words[i], words[i]);
            publish(entry.words[0], Word{arch::local()->parked_word});
            return entry;
        }
    }
};

} // namespace ktr

#define KTR_EVENT(group, name, format, ...)                                                        \
    struct ktr_##group##_##name##_type : ktr::Signature<__VA_ARGS__> {                             \
        static constexpr bool COMPILED_IN = !ktr::is_listed(#group, KTR_OMIT);                     \
    };                                                                                             \
    static_assert(ktr::Signature<__VA_ARGS__>::fits(format),                                       \
                  "KTR_EVENT: the format does not match the argument types");                      \
    [[gnu::section("ktr_events"), maybe_unused]] static ktr::Event ktr_##group##_##name {          \
#group "_" #name, format, ktr::Signature < __VA_ARGS__> ::KINDS, false                     \
    }

// A function that logs must keep its own frame, or caller1 would skip one. Clang never inlines a
// function that takes the address of a label, so the empty asm statement sees to that for free.
#define KTR_LOG(event, ...) KTR_LOG_FROM(__builtin_frame_address(0), event, __VA_ARGS__)

// The same, with the callers that another frame on this stack has.
#define KTR_LOG_FROM(frame, event, ...)                                                            \
    do {                                                                                           \
        if constexpr (ktr_##event##_type::COMPILED_IN) {                                           \
            [[gnu::used, gnu::section("ktr_sites")]] static constexpr ktr::Site ktr_site{          \
                &ktr_##event, __FILE__, __LINE__};                                                 \
            if (arch::flag_is_set(ktr_##event.enabled)) [[unlikely]] {                             \
                __label__ keep_frame;                                                              \
            keep_frame:                                                                            \
                asm volatile("" : : "X"(&&keep_frame));                                            \
                ktr_##event##_type::log(ktr_site, frame __VA_OPT__(, ) __VA_ARGS__);               \
            }                                                                                      \
        }                                                                                          \
    } while (false)
