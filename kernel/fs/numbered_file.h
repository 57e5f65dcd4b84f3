// Files that the kernel leaves on the stick, one after another: TRACE000.KTR, TRACE001.KTR...
#pragma once

#include "kernel/fs/vfs.h"

constexpr size_t NUMBERED_PATH_BYTES = 32;

// Creates /disk/STEMnnn.EXTENSION, for nobody else to write, and puts that in `path`. Its number is
// one more than the highest so far, so that the newest sorts last; after 999 comes the first gap.
Result<File*> create_numbered_file(const char* stem, const char* extension, Span<char> path);
