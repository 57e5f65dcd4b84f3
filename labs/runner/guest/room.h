// Memory for a struct that only the student's file defines, so that its fields are the student's
// choice. The harness knows the struct by name alone, and says in which Room to make each one.
#pragma once

#include "kernel/lib/string.h"

// A union does not construct its member.
template <typename T>
union Unmade {
    constexpr Unmade() {}
    T made;
};

// Each type has its own, so that a story can name a field, as in rooms[0].top.
template <typename T>
inline Unmade<T> rooms[3];

struct Room {
    uint32_t number;

    // Sets a T up here, in place of the T that was here before. Its first fields get those values.
    template <typename T, typename... Values>
    [[gnu::always_inline]] T& make(Values... values) const {
        return *new (&rooms<T>[number].made) T{values...};
    }
};
