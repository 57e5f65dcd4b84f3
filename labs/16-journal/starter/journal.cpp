// Lab 16: this journal keeps no log, so a power cut can leave half of a commit. The handout is
// labs/16-journal/README.md.

#include "journal.h"

struct Journal {
    Disk* disk;
};

Journal& journal_make(Room room, Disk& disk) {
    return room.make<Journal>(&disk);
}

IoStatus journal_recover([[maybe_unused]] Journal& journal) {
    return IoStatus::ok;
}

IoStatus journal_commit(Journal& journal, Span<const Change> changes) {
    for (const Change& change : changes)
        TRY_IO(write_sector(*journal.disk, change.home, change.data));
    return disk_flush(*journal.disk);
}
