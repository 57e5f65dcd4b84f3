// What the host's libraries throw. The message is whole, and meant for the user.
#pragma once

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

namespace trace {

struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Whoever read our output has gone, as `head` does. That deserves no message.
struct BrokenPipe : Error {
    BrokenPipe() : Error("the output was closed") {}
};

constexpr const char* OUT_OF_MEMORY =
    "out of memory. Free some, raise any limit (ulimit -v), or use a shorter trace";

// For the user. The library's own text for a lack of memory is only the name of a class.
inline std::string message_of(const std::exception& error) {
    return dynamic_cast<const std::bad_alloc*>(&error) == nullptr ? error.what() : OUT_OF_MEMORY;
}

// Memory can also run out where nothing can catch that: in a destructor, or in another thread.
// After this call the program then says so too, and exits with 2.
void explain_uncaught_lack_of_memory();

// `what`, and the reason that errno gives.
inline Error system_error(const std::string& what) {
    return Error{what + ": " + std::strerror(errno)};
}

} // namespace trace
