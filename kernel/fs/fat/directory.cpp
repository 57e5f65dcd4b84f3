#include "kernel/fs/fat/directory.h"

#include "kernel/fs/fat/volume.h"
#include "kernel/lib/string.h"

namespace fat {
namespace {

constexpr uint32_t FEW_SLOTS = 256; // a directory with no more needs no index
constexpr uint64_t NO_SLOT = 0;     // as an offset: the boot sector is there

Result<Cluster> allocate_zeroed(Volume& volume) {
    const Cluster cluster = TRY(volume.table.allocate());
    const Geometry& geometry = volume.geometry;
    TRY(volume.partition.write_zeros(geometry.offset_of(cluster), geometry.cluster_bytes));
    return cluster;
}

Slot dot_slot(const char* name, Cluster cluster, Timestamp now) {
    Slot slot = new_slot(FileType::directory, now);
    memcpy(slot.name.bytes, name, sizeof(slot.name.bytes));
    slot.set_cluster(cluster);
    return slot;
}

struct ShortText {
    explicit ShortText(const ShortName& name) {
        Slot slot{};
        slot.name = name;
        short_name_text(slot, text);
    }

    char text[SHORT_TEXT_BYTES] = {};
};

bool is_called(const Member& member, const char* name) {
    return same_name(name, member.name) || same_name(name, ShortText{member.slot.name}.text);
}

// A member's short name stands at its last slot, and any long one at its first.
void update(NameIndex& index, void (NameIndex::*change)(const char*, uint32_t),
            const Member& member, const char* name) {
    (index.*change)(ShortText{member.slot.name}.text, member.end_slot - 1);
    if (member.first_slot != member.end_slot - 1)
        (index.*change)(name, member.first_slot);
}

// Each tail that is tried costs a search. So after ~1 to ~4, go on from a number that few names
// share.
uint32_t tail_to_try(const char* name, uint32_t attempt) {
    constexpr uint32_t SMALL_TAILS = 4;
    if (attempt < SMALL_TAILS)
        return attempt + 1;
    uint32_t hash = 0;
    for (; *name != '\0'; name++)
        hash = (hash * 257 + static_cast<uint8_t>(*name)) % LARGEST_TAIL;
    return (hash + attempt) % LARGEST_TAIL + 1;
}

} // namespace

Result<uint64_t> Directory::offset_of(uint32_t index) {
    const Geometry& geometry = volume_.geometry;
    if (index >= (chain_.first() == NO_CLUSTER ? geometry.root_slots : MOST_DIRECTORY_SLOTS))
        return NO_SLOT;
    const uint32_t position = index * sizeof(Slot);
    if (chain_.first() == NO_CLUSTER)
        return uint64_t{geometry.root_sector} * SECTOR_BYTES + position;

    const Cluster cluster = TRY(chain_.seek(volume_.table, position / geometry.cluster_bytes));
    if (cluster == NO_CLUSTER)
        return NO_SLOT;
    return geometry.offset_of(cluster) + position % geometry.cluster_bytes;
}

Result<bool> Directory::read_slot(uint32_t index, Slot& slot) {
    const uint64_t offset = TRY(offset_of(index));
    if (offset == NO_SLOT)
        return false;
    const uint64_t sector = align_down(offset, SECTOR_BYTES);
    if (sector != sector_offset_) {
        sector_offset_ = NO_SLOT;
        TRY(volume_.partition.read(sector, bytes_of(sector_)));
        sector_offset_ = sector;
    }
    slot = sector_[index % SLOTS_PER_SECTOR];
    return true;
}

Result<bool> Directory::next_member(uint32_t from_slot, Member& member) {
    LongName long_name;
    Slot& slot = member.slot;
    for (uint32_t index = from_slot; TRY(read_slot(index, slot)) && !slot.is_end(); index++) {
        if (slot.is_long() && !slot.is_free()) {
            long_name.add(__builtin_bit_cast(LongSlot, slot));
        } else if (!slot.is_member()) {
            long_name.forget();
        } else {
            const bool has_long_name = long_name.belongs_to(slot.name);
            member.first_slot = index - (has_long_name ? long_name.slots() : 0);
            member.end_slot = index + 1;
            member.offset = TRY(offset_of(index));
            if (!has_long_name || !long_name.to_text(member.name))
                short_name_text(slot, member.name);
            return true;
        }
    }
    return false;
}

NameIndex* Directory::own_index() const {
    return volume_.index != nullptr && volume_.index->is_for(chain_.first()) ? volume_.index
                                                                             : nullptr;
}

// False if the directory cannot be read to its end.
bool Directory::build_index() {
    NameIndex& index = *volume_.index;
    index.start(chain_.first());
    Member member;
    Result<bool> found = next_member(0, member);
    for (; found.value(); found = next_member(member.end_slot, member))
        update(index, &NameIndex::add, member, member.name);
    if (!found.ok())
        index.forget();
    return found.ok();
}

Result<bool> Directory::find_by_index(const NameIndex& index, const char* name, Member& member) {
    for (uint32_t slot = NameIndex::NO_MORE;
         (slot = index.find(name, slot)) != NameIndex::NO_MORE;) {
        // Start early enough to have all the slots of the member that this is one of.
        member.end_slot = slot - min<uint32_t>(slot, LongName::MOST_SLOTS);
        while (member.end_slot <= slot && TRY(next_member(member.end_slot, member))) {
        }
        if (member.end_slot > slot && is_called(member, name))
            return true;
    }
    return false;
}

Result<bool> Directory::find(const char* name, Member& member) {
    bool may_index = volume_.index != nullptr;
    for (uint32_t from = 0; own_index() == nullptr; from = member.end_slot) {
        if (!TRY(next_member(from, member)))
            return false;
        if (is_called(member, name))
            return true;
        if (may_index && member.end_slot > FEW_SLOTS)
            may_index = build_index();
    }
    return find_by_index(*own_index(), name, member);
}

Result<ShortName> Directory::unused_short_name(const char* name) {
    const ShortName plain = make_short_name(name, 0);
    if (same_name(name, ShortText{plain}.text))
        return plain;
    // This ends, since there are more tails than a directory has names.
    Member other;
    for (uint32_t attempt = 0;; attempt++) {
        const ShortName candidate = make_short_name(name, tail_to_try(name, attempt));
        if (!TRY(find(ShortText{candidate}.text, other)))
            return candidate;
    }
}

Error Directory::grow() {
    const ChainExtent extent = TRY(volume_.table.measure(chain_.first()));
    const Cluster added = TRY(allocate_zeroed(volume_));
    TRY(volume_.partition.barrier());
    TRY(volume_.table.link(extent.last, added));
    return volume_.table.commit();
}

// The first of `count` free slots in a row. Those before `from` are a last resort.
Result<uint32_t> Directory::find_room(uint32_t count, uint32_t from) {
    uint32_t start = from;
    for (uint32_t index = from; index < start + count; index++) {
        Slot slot{};
        if (TRY(read_slot(index, slot))) {
            if (!slot.is_free())
                start = index + 1;
        } else if (chain_.first() == NO_CLUSTER || index >= MOST_DIRECTORY_SLOTS) {
            return from != 0 ? find_room(count, 0) : Error::no_space;
        } else {
            TRY(grow());
        }
    }
    return start;
}

// A sector at a time, with a barrier after each, so that a cut never leaves a slot beyond the end.
Error Directory::write_slots(uint32_t index, Span<const Slot> slots) {
    sector_offset_ = NO_SLOT;
    while (!slots.empty()) {
        const size_t count = min<size_t>(slots.size(), SLOTS_PER_SECTOR - index % SLOTS_PER_SECTOR);
        const uint64_t offset = TRY(offset_of(index));
        if (offset == NO_SLOT)
            return Error::damaged;
        const auto* bytes = reinterpret_cast<const uint8_t*>(slots.data());
        TRY(volume_.partition.write(offset, {bytes, count * sizeof(Slot)}));
        TRY(volume_.partition.barrier());
        index += count;
        slots = slots.subspan(count);
    }
    return Error::none;
}

Error Directory::add(const char* name, Member& member) {
    LongName long_name;
    TRY(long_name.assign(name));
    member.slot.name = TRY(unused_short_name(name));

    Slot slots[LongName::MOST_SLOTS + 1];
    uint32_t count = 0;
    if (!same_text(name, ShortText{member.slot.name}.text)) {
        for (; count < long_name.slots(); count++)
            slots[count] = __builtin_bit_cast(Slot, long_name.slot(count, member.slot.name));
    }
    slots[count++] = member.slot;

    NameIndex* index = own_index();
    member.first_slot = TRY(find_room(count, index != nullptr ? index->room_from : 0));
    member.end_slot = member.first_slot + count;
    member.offset = TRY(offset_of(member.end_slot - 1));
    // First, since a write that fails may have been done, and a name too many there does no harm.
    if (index != nullptr) {
        update(*index, &NameIndex::add, member, name);
        index->room_from = member.end_slot;
    }
    return write_slots(member.first_slot, {slots, count});
}

Error Directory::erase(const Member& member) {
    Slot slots[LongName::MOST_SLOTS + 1] = {};
    const uint32_t count = member.end_slot - member.first_slot;
    for (uint32_t i = 0; i < count; i++) {
        TRY(read_slot(member.first_slot + i, slots[i]));
        slots[i].name.bytes[0] = ERASED;
    }
    TRY(write_slots(member.first_slot, {slots, count}));
    if (NameIndex* index = own_index()) {
        update(*index, &NameIndex::remove, member, member.name);
        index->room_from = min(index->room_from, member.first_slot);
    } else if (volume_.index != nullptr && member.slot.is_directory() &&
               volume_.index->is_for(member.slot.cluster(volume_.geometry))) {
        volume_.index->forget(); // another directory may get its cluster
    }
    return Error::none;
}

Result<Cluster> Directory::make(Volume& volume, Cluster parent) {
    const Cluster cluster = TRY(allocate_zeroed(volume));
    // Even on FAT32, .. does not give the root's cluster (section 6.5).
    const Cluster above = parent == volume.geometry.root_cluster ? NO_CLUSTER : parent;
    Slot dots[] = {dot_slot(".          ", cluster, volume.now),
                   dot_slot("..         ", above, volume.now)};
    TRY(volume.partition.write(volume.geometry.offset_of(cluster), bytes_of(dots)));
    TRY(volume.table.commit());
    return cluster;
}

} // namespace fat
