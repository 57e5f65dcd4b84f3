// A directory is an array of 32-byte slots. A file takes one short slot, which describes it, after
// up to 20 long ones that spell its name backwards (sections 6 and 7).
#pragma once

#include "kernel/fs/fat/geometry.h"

namespace fat {

constexpr uint32_t MOST_DIRECTORY_SLOTS = 65536; // section 6.7

constexpr uint8_t ATTRIBUTE_READ_ONLY = 0x01;
constexpr uint8_t ATTRIBUTE_LABEL = 0x08;
constexpr uint8_t ATTRIBUTE_DIRECTORY = 0x10;
constexpr uint8_t ATTRIBUTE_ARCHIVE = 0x20;
constexpr uint8_t ATTRIBUTES_OF_LONG_SLOT = 0x0f;
constexpr uint8_t ATTRIBUTE_MASK = 0x3f;

// In a slot's first byte.
constexpr uint8_t END_OF_DIRECTORY = 0x00;
constexpr uint8_t ERASED = 0xe5;

// Section 6.3.
struct Timestamp {
    uint16_t time = 0;
    uint16_t date = 0x21; // 1 January 1980
};

// Eight characters and three, each padded with spaces.
struct ShortName {
    uint8_t bytes[11];
};

struct Slot {
    ShortName name;
    uint8_t attributes;
    uint8_t lower_case;
    uint8_t created_hundredths;
    Timestamp created;
    uint16_t accessed_date;
    uint16_t cluster_high;
    Timestamp modified;
    uint16_t cluster_low;
    uint32_t size;

    bool is_end() const { return name.bytes[0] == END_OF_DIRECTORY; }
    bool is_free() const { return is_end() || name.bytes[0] == ERASED; }
    bool is_long() const { return (attributes & ATTRIBUTE_MASK) == ATTRIBUTES_OF_LONG_SLOT; }
    bool is_directory() const { return (attributes & ATTRIBUTE_DIRECTORY) != 0; }

    FileStatus status() const {
        return is_directory() ? FileStatus{FileType::directory, 0}
                              : FileStatus{FileType::regular, size};
    }

    // A file or a directory, but not . or ..
    bool is_member() const {
        return !is_free() && (attributes & ATTRIBUTE_LABEL) == 0 && name.bytes[0] != '.';
    }

    Cluster cluster(const Geometry& geometry) const {
        return geometry.is_fat32 ? Cluster{cluster_high} << 16 | cluster_low : cluster_low;
    }

    void set_cluster(Cluster cluster) {
        cluster_high = static_cast<uint16_t>(cluster >> 16);
        cluster_low = static_cast<uint16_t>(cluster);
    }
};

struct LongSlot {
    static constexpr size_t UNITS = 13;
    static constexpr uint8_t HIGHEST = 0x40; // with the ordinal of the slot that comes first

    uint8_t ordinal;         // from 1
    uint8_t first_units[10]; // of UTF-16
    uint8_t attributes;
    uint8_t type;
    uint8_t checksum; // of the short name
    uint8_t middle_units[12];
    uint16_t cluster;
    uint8_t last_units[4];
};

static_assert(sizeof(Slot) == 32 && sizeof(LongSlot) == 32);

// With no name and no cluster yet.
inline Slot new_slot(FileType type, Timestamp now) {
    Slot slot{};
    slot.attributes = type == FileType::directory ? ATTRIBUTE_DIRECTORY : ATTRIBUTE_ARCHIVE;
    slot.created = slot.modified = now;
    slot.accessed_date = now.date;
    return slot;
}

// A shorter chain than this is damage. A longer one is what a loss of power leaves.
inline uint32_t clusters_needed(const Geometry& geometry, const Slot& slot) {
    return slot.is_directory() ? 1 : geometry.clusters_for(slot.size);
}

} // namespace fat
