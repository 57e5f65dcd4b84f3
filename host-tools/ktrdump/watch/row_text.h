// Rows as lines of a given width: in a table, in a column for each thread, or one with its source.
#pragma once

#include "host-tools/ktrdump/watch/history.h"
#include "host-tools/ktrdump/watch/text.h"

namespace ktrdump::watch {

using Rows = std::vector<const Row*>;

// Each of these gives a heading, and then a line for each row.
Lines as_table(const Rows& rows, size_t width);
Lines as_thread_columns(const Rows& rows, size_t width);

// The whole row, its calls, and the code round each. The user's own comes first.
Lines with_source(const Row& row, size_t width);

// All that a search looks at.
std::string searched_text(const Row& row);

} // namespace ktrdump::watch
