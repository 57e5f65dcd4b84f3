#include "host-tools/trace/error.h"

#include <cstdio>
#include <cstdlib>

namespace trace {

void explain_uncaught_lack_of_memory() {
    static const std::terminate_handler usual = std::set_terminate([] {
        try {
            if (const std::exception_ptr error = std::current_exception())
                std::rethrow_exception(error);
        } catch (const std::bad_alloc&) {
            std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, OUT_OF_MEMORY);
            std::_Exit(2);
        } catch (...) { // the usual handler names it
        }
        usual();
    });
}

} // namespace trace
