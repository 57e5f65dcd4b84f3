// The kinds of lock. The kernel's counters and the host's analyses both follow this table, and ask
// what a kind is like, never which it is. So a new kind is one more row.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ktr {

// A class of events, and the name of each in it: `take` is logged as GROUP_TAKE.
struct LockEvents {
    const char* group;
    const char* subject;        // what a trace hides while they are off
    const char* field = "LOCK"; // the label of the lock's address
    const char* init = "";
    const char* contend = "contend";
    const char* take = "";
    const char* share = "";
    const char* take_by_try = "try";
    const char* share_by_try = "";
    const char* release = "";
    const char* letgo = "";
    const char* retake = "";
};

// clang-format off
inline constexpr LockEvents TOKEN_EVENTS{
    .group = "tokens", .subject = "tokens", .field = "TOK", .take = "get", .share = "share",
    .release = "release", .letgo = "letgo", .retake = "retake"};
inline constexpr LockEvents SPIN_EVENTS{
    .group = "spin", .subject = "spinlocks", .init = "init", .take = "lock", .release = "unlock"};
inline constexpr LockEvents MUTEX_EVENTS{
    .group = "mutex", .subject = "mutexes", .init = "init", .take = "lock", .release = "unlock"};
// kernel/sync/declared_lock.h logs these for several kinds, so each has the kind's name as KIND.
inline constexpr LockEvents DECLARED_EVENTS{
    .group = "declared", .subject = "declared locks", .init = "init", .take = "take",
    .share = "share", .share_by_try = "tryshare", .release = "release"};
// The same for the locks of a user program: see kernel/proc/report.cpp.
inline constexpr LockEvents USER_EVENTS{
    .group = "user", .subject = "programs' locks", .init = "init", .take = "take",
    .share = "share", .share_by_try = "tryshare", .release = "release"};
// clang-format on

struct LockTraits {
    enum Waiter : uint8_t { spins, sleeps };
    // What becomes of a hold when its thread blocks.
    enum Blocking : uint8_t { kept, let_go, forbidden };
    // What a taker gets: the lock; one of some number of permits; or only the news of a release.
    enum Grant : uint8_t { ownership, permit, news };

    const char* name; // in tables and in JSON
    const char* noun; // in sentences
    const LockEvents* events;
    Waiter waiter;
    Blocking blocking;
    Grant grant;
    const char* sleep_reason; // null if the lock's author chooses it

    constexpr bool waiter_sleeps() const { return waiter == sleeps; }
    constexpr bool let_go_on_blocking() const { return blocking == let_go; }
    constexpr bool held_while_blocked() const { return blocking == kept; }
    constexpr bool has_permits() const { return grant == permit; }
    // A deadlock takes a thread that keeps one lock while it waits for another.
    constexpr bool can_deadlock() const { return blocking != let_go && grant != news; }
    // The kernel enforces the rules of a built-in lock. A declared one only says what it does.
    constexpr bool declared() const { return events == &DECLARED_EVENTS || of_program(); }
    constexpr bool of_program() const { return events == &USER_EVENTS; }
};

// clang-format off
#define KTR_LOCK_KINDS(ROW)                                                                  \
    /*  name            noun             events    waiter  blocking   grant      reason */   \
    ROW(token,          "token",         TOKEN,    sleeps, let_go,    ownership, "token")    \
    ROW(spin,           "spinlock",      SPIN,     spins,  forbidden, ownership, nullptr)    \
    ROW(mutex,          "mutex",         MUTEX,    sleeps, kept,      ownership, "mutex")    \
    ROW(spinning,       "spinning lock", DECLARED, spins,  kept,      ownership, nullptr)    \
    ROW(sleeping,       "sleeping lock", DECLARED, sleeps, kept,      ownership, nullptr)    \
    ROW(rwlock,         "rwlock",        DECLARED, sleeps, kept,      ownership, nullptr)    \
    ROW(semaphore,      "semaphore",     DECLARED, sleeps, kept,      permit,    nullptr)    \
    ROW(condition,      "condition",     DECLARED, sleeps, kept,      news,      nullptr)    \
    ROW(pthread_mutex,  "mutex",         USER,     sleeps, kept,      ownership, nullptr)    \
    ROW(pthread_spin,   "spinlock",      USER,     sleeps, kept,      ownership, nullptr)    \
    ROW(pthread_rwlock, "rwlock",        USER,     sleeps, kept,      ownership, nullptr)    \
    ROW(sem,            "semaphore",     USER,     sleeps, kept,      permit,    nullptr)    \
    ROW(pthread_cond,   "condition",     USER,     sleeps, kept,      news,      nullptr)

// The table is read three times: for the names, for a list of them, and for the rows.
#define KTR_ROW(name, ...) name,
enum class LockKind : uint8_t { KTR_LOCK_KINDS(KTR_ROW) };
#undef KTR_ROW

#define KTR_ROW(name, ...) LockKind::name,
inline constexpr LockKind LOCK_KINDS[] = {KTR_LOCK_KINDS(KTR_ROW)};
#undef KTR_ROW

#define KTR_ROW(name, noun, events, waiter, blocking, grant, reason) \
    {#name, noun, &events##_EVENTS, LockTraits::waiter, LockTraits::blocking, LockTraits::grant, reason},
inline constexpr LockTraits LOCK_TRAITS[] = {KTR_LOCK_KINDS(KTR_ROW)};
#undef KTR_ROW
#undef KTR_LOCK_KINDS
// clang-format on

constexpr size_t LOCK_KIND_COUNT = sizeof(LOCK_KINDS) / sizeof(LockKind);

constexpr const LockTraits& traits_of(LockKind kind) {
    return LOCK_TRAITS[static_cast<size_t>(kind)];
}

} // namespace ktr
