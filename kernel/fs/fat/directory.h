// Finding, adding and erasing the members of one directory. The caller holds the volume's lock.
#pragma once

#include "kernel/fs/fat/name_index.h"
#include "kernel/fs/fat/table.h"

namespace fat {

struct Volume;

struct Member {
    char name[NAME_BYTES] = {};
    Slot slot{};
    uint64_t offset = 0;     // of `slot`, in the partition
    uint32_t first_slot = 0; // the indexes of its slots, long ones included
    uint32_t end_slot = 0;
};

class Directory {
public:
    // NO_CLUSTER is FAT16's root.
    Directory(Volume& volume, Cluster first) : volume_(volume), chain_(first) {}

    // These three return false if there is no such thing.
    Result<bool> read_slot(uint32_t index, Slot& slot);
    Result<bool> next_member(uint32_t from_slot, Member& member);
    Result<bool> find(const char* name, Member& member); // by its long name or its short one

    // The name must be new. Fills in the name of `member.slot`, and the member's place.
    Error add(const char* name, Member& member);
    Error erase(const Member& member);

    // An empty directory that nothing points at yet, safely on the medium.
    static Result<Cluster> make(Volume& volume, Cluster parent);

private:
    Result<uint64_t> offset_of(uint32_t index);
    NameIndex* own_index() const;
    bool build_index();
    Result<bool> find_by_index(const NameIndex& index, const char* name, Member& member);
    Result<ShortName> unused_short_name(const char* name);
    Result<uint32_t> find_room(uint32_t count, uint32_t from);
    Error grow();
    Error write_slots(uint32_t index, Span<const Slot> slots);

    Volume& volume_;
    ChainCursor chain_;
    Slot sector_[SLOTS_PER_SECTOR] = {}; // saves a visit to the buffer cache for each slot
    uint64_t sector_offset_ = 0;
};

} // namespace fat
