#include "kernel/fs/fat/name_index.h"

namespace fat {
namespace {

uint32_t check_bits(uint32_t hash) {
    return hash >> 17;
}

} // namespace

void NameIndex::start(Cluster directory) {
    is_valid_ = true;
    directory_ = directory;
    room_from = 0;
    for (Entry& head : heads_)
        head = {};
}

void NameIndex::add(const char* name, uint32_t slot) {
    const uint32_t hash = name_hash(name);
    entries_[slot] = {heads_[hash % BUCKETS].next, check_bits(hash)};
    heads_[hash % BUCKETS].next = slot + 1;
}

void NameIndex::remove(const char* name, uint32_t slot) {
    Entry* before = &heads_[name_hash(name) % BUCKETS];
    while (before->next != 0 && before->next != slot + 1)
        before = &entries_[before->next - 1];
    if (before->next != 0)
        before->next = entries_[slot].next;
}

uint32_t NameIndex::find(const char* name, uint32_t after) const {
    const uint32_t hash = name_hash(name);
    uint32_t link = (after == NO_MORE ? heads_[hash % BUCKETS] : entries_[after]).next;
    while (link != 0 && entries_[link - 1].check != check_bits(hash))
        link = entries_[link - 1].next;
    return link != 0 ? link - 1 : NO_MORE;
}

} // namespace fat
