// Where the names of one large directory lie. FAT keeps them in no order, so without this every new
// file would cost a reading of all the others. It is a hash table, and only a guide: the caller
// reads the slots that it points to, and compares the names there.
#pragma once

#include "kernel/fs/fat/name.h"

namespace fat {

class NameIndex {
public:
    static constexpr uint32_t NO_MORE = UINT32_MAX;

    bool is_for(Cluster directory) const { return is_valid_ && directory_ == directory; }
    void start(Cluster directory);
    void forget() { is_valid_ = false; }

    // A slot stands for one name at most.
    void add(const char* name, uint32_t slot);
    void remove(const char* name, uint32_t slot);

    // The next slot whose name may be this one. Start with `after` as NO_MORE.
    uint32_t find(const char* name, uint32_t after) const;

    uint32_t room_from = 0; // the slot at which to look for free ones first

private:
    static constexpr uint32_t BUCKETS = 4096;

    // A link is a slot plus one, or 0.
    struct Entry {
        uint32_t next : 17, check : 15; // more bits of the hash, which rule out most others
    };

    bool is_valid_ = false;
    Cluster directory_ = NO_CLUSTER;
    Entry heads_[BUCKETS] = {};
    Entry entries_[MOST_DIRECTORY_SLOTS] = {};
};

} // namespace fat
