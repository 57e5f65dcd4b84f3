// Words to add where the compiler's or the linker's own miss the cause.
#pragma once

#include <string>

namespace darter {

// For the messages of a build that has failed. It starts with a line break, or is empty.
std::string hint_for(const std::string& messages);

} // namespace darter
