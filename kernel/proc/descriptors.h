// A process's open files, by number. The process's lock guards the table.
#pragma once

#include "kernel/fs/file.h"
#include "kernel/proc/abi.h"

class Descriptors : Pinned {
public:
    Result<File*> get(int descriptor) const {
        if (!in_range(descriptor) || files_[descriptor] == nullptr)
            return Error::bad_descriptor;
        return files_[descriptor];
    }

    // The lowest number from `first` up that is not in use.
    Result<int> find_free(int first = 0) const {
        for (int descriptor = first; descriptor < MAX_DESCRIPTORS; descriptor++) {
            if (files_[descriptor] == nullptr)
                return descriptor;
        }
        return Error::too_many_files;
    }

    // Takes over the caller's reference to `file`, which may be null, and drops what was there.
    void replace(int descriptor, File* file) {
        File* old = files_[descriptor];
        files_[descriptor] = file;
        if (old != nullptr)
            old->release();
    }

    // The same, but the table gets a reference of its own.
    void share(int descriptor, File& file) {
        file.hold();
        replace(descriptor, &file);
    }

    void inherit(const Descriptors& parent) {
        for (int descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++) {
            if (File* file = parent.files_[descriptor])
                share(descriptor, *file);
        }
    }

    void close_all() {
        for (int descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++)
            replace(descriptor, nullptr);
    }

    static bool in_range(int descriptor) { return descriptor >= 0 && descriptor < MAX_DESCRIPTORS; }

private:
    File* files_[MAX_DESCRIPTORS] = {};
};
