#include "machine.h"

#include "amnesia.h"
#include "kernel/base/panic.h"
#include "kernel/console/console.h"
#include "kernel/drivers/memory_disk.h"
#include "kernel/workloads/team.h"
#include "ktr/event.h"
#include "ktr/mute.h"
#include "labs/runner/guest/checking.h"

KTR_EVENT(test, reset, "");
KTR_EVENT(test, recover, "");
KTR_EVENT(test, commit, "NUMBER=%u CHANGES=%u", unsigned, unsigned);
KTR_EVENT(test, returned, "STATUS=%s", const char*);
KTR_EVENT(test, wrong, "WHAT=%s HOME=%u HOLDS=%u DUE=%u", const char*, unsigned, unsigned,
          unsigned);
KTR_EVENT(test, verdict, "HISTORIES=%u RIGHT=%u", unsigned, unsigned);

BEGIN_UNCHECKED
namespace {

constexpr uint32_t GARBAGE = 256;

// For each home, the number of the commit that it has its data from, or 0.
struct Versions {
    uint32_t of[HOMES];

    void apply(const Commit& commit) {
        for (const char* home = commit.homes; *home != '\0'; home++)
            of[*home - '0'] = commit.number;
    }

    bool show(const Commit& commit) const {
        for (const uint32_t version : of) {
            if (version == commit.number)
                return true;
        }
        return false;
    }
};

// A commit that the homes may have to show.
struct Attempt {
    const Commit* commit;
    bool was_promised; // it returned `ok`
};

Disk* disk;
Journal* journal;
uint32_t planned_losses;
bool is_wrong;

// The homes must hold `settled`, with at most one of the attempts on top. If either of those was
// promised, it must be one.
Versions settled;
Attempt attempts[2];

// The stamp is at both ends and in the middle, so that part of a sector does not pass for it.
Sector data_of(uint32_t home, uint32_t version) {
    Sector sector{};
    for (size_t at = 0; version != 0 && at < sizeof sector.bytes; at += 255) {
        sector.bytes[at] = static_cast<uint8_t>(version);
        sector.bytes[at + 1] = static_cast<uint8_t>(home + 1);
    }
    return sector;
}

Versions read_homes() {
    Sector sectors[HOMES];
    KASSERT(disk_read(*disk, LOG_SECTORS, {sectors[0].bytes, sizeof sectors}) == IoStatus::ok,
            "the harness cannot read the disk");
    Versions found{};
    for (uint32_t home = 0; home < HOMES; home++) {
        const uint8_t version = sectors[home].bytes[0];
        const bool is_whole = checksum(0, sectors[home]) == checksum(0, data_of(home, version));
        found.of[home] = is_whole ? version : GARBAGE;
    }
    return found;
}

struct Complaint {
    const char* what;
    uint32_t home;
    uint32_t holds;
    uint32_t due;
};

Complaint judge_homes() {
    const MuteGuard mute;
    const Versions found = read_homes();
    const Commit* due_on_top = nullptr;
    const char* what = "the homes have lost a commit, or changed without one";
    for (Attempt& attempt : attempts) {
        if (attempt.commit != nullptr && found.show(*attempt.commit)) {
            due_on_top = attempt.commit;
            what = "the homes hold only part of a commit";
        } else if (attempt.was_promised && due_on_top == nullptr) {
            due_on_top = attempt.commit;
        }
        attempt = {};
    }
    if (due_on_top != nullptr)
        settled.apply(*due_on_top);
    for (uint32_t home = 0; home < HOMES; home++) {
        if (found.of[home] != settled.of[home])
            return {found.of[home] == GARBAGE ? "a home holds what no commit put there" : what,
                    LOG_SECTORS + home, found.of[home], settled.of[home]};
    }
    return {};
}

// Only the explorer makes a request fail while the disk has power.
bool goes_on_after(IoStatus status) {
    KTR_LOG(test_returned, describe(status));
    KASSERT(status == IoStatus::ok || !disk_present(*disk) || CHECK_HOOK(exploring),
            "the journal has returned '%s', but no request has failed", describe(status));
    return status == IoStatus::ok && disk_present(*disk);
}

bool make_attempt(Attempt& attempt) {
    Change changes[MOST_CHANGES];
    uint32_t count = 0;
    for (const MuteGuard mute; attempt.commit->homes[count] != '\0'; count++) {
        const auto home = static_cast<uint32_t>(attempt.commit->homes[count] - '0');
        changes[count] = {LOG_SECTORS + home, data_of(home, attempt.commit->number)};
    }
    KTR_LOG(test_commit, attempt.commit->number, count);
    const IoStatus status = journal_commit(*journal, {changes, count});
    attempt.was_promised = status == IoStatus::ok;
    return goes_on_after(status);
}

} // namespace

uint64_t checksum(uint64_t sum, const Sector& sector) {
    using Word [[gnu::aligned(1), gnu::may_alias]] = uint64_t;
    constexpr uint64_t ODD = 0x9e3779b97f4a7c15;
    for (size_t at = 0; at < sizeof sector.bytes; at += sizeof(Word)) {
        sum = (sum + *reinterpret_cast<const Word*>(&sector.bytes[at]) + 1) * ODD;
        sum ^= sum >> 32;
    }
    return sum;
}

void machine_reset(uint32_t explored_cuts) {
    static constexpr Sector ZEROS[LOG_SECTORS + HOMES] = {};
    KTR_LOG(test_reset);
    const MuteGuard mute;
    if (disk == nullptr)
        disk = memory_disk_create(LOG_SECTORS + HOMES);
    KASSERT(disk != nullptr, "there is no memory for a disk");
    memory_disk_allow_cuts(*disk, 0);
    KASSERT(disk_write(*disk, 0, {ZEROS[0].bytes, sizeof ZEROS}) == IoStatus::ok &&
                disk_flush(*disk) == IoStatus::ok,
            "the harness cannot clear the disk");
    memory_disk_allow_cuts(*disk, explored_cuts);
    settled = {};
    attempts[0] = attempts[1] = {};
    is_wrong = false;
}

bool machine_start(Cut cut) {
    forget_everything();
    planned_losses = cut.lost;
    memory_disk_cut_power(*disk, cut.at_request, cut.lost);
    KTR_LOG(test_recover);
    journal = &journal_make(Room{0}, *disk);
    return goes_on_after(journal_recover(*journal)) && machine_look();
}

bool machine_look() {
    const Complaint complaint = judge_homes();
    if (complaint.what == nullptr || is_wrong)
        return !is_wrong;
    is_wrong = true;
    KTR_LOG(test_wrong, complaint.what, complaint.home, complaint.holds, complaint.due);
    if (!trace_muted())
        kprintf("wrong: %s; see sector %u\n", complaint.what, complaint.home);
    return false;
}

bool machine_commit(const Commit& commit) {
    attempts[0].commit = &commit;
    if (!make_attempt(attempts[0]))
        return false;
    settled.apply(commit);
    attempts[0].commit = nullptr;
    attempts[0].was_promised = false;
    return true;
}

void machine_commit_rivals(const Commit (&commits)[2]) {
    attempts[0].commit = &commits[0];
    attempts[1].commit = &commits[1];
    const auto commit = [](uint32_t member, void* /*argument*/) { make_attempt(attempts[member]); };
    KASSERT(run_team("clerk", 2, commit, nullptr), "there is no memory for two threads");
}

Ending machine_stop() {
    const bool was_early = !disk_present(*disk);
    memory_disk_cut_power(*disk, 0, planned_losses);
    return {was_early, memory_disk_power_on(*disk)};
}

bool machine_is_wrong() {
    return is_wrong;
}

bool machine_verdict(uint32_t histories) {
    KTR_LOG(test_verdict, histories, is_wrong ? 0U : 1U);
    if (!is_wrong)
        kprintf("every promise was kept, in %u histories\n", histories);
    return !is_wrong;
}
END_UNCHECKED
