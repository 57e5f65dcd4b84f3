#include "host-tools/darter/commands/run/full_screen.h"

#include "host-tools/darter/commands/run/demo.h"
#include "host-tools/darter/commands/shared.h"
#include "host-tools/ktrdump/watch/watch.h"

#include <fcntl.h>
#include <fmt/core.h>

namespace darter {
namespace {

constexpr const char* DEMO_ROW = "pmap_remove_pages+* zfree+* tokens_";
constexpr const char* GREETING =
    "`{}` built an address space and tore it down. Each row is an event:\n"
    "caller1 called the function that logged it, and caller2 called caller1.\n"
    "This is the kernel's shell. Try `run contend 3`, then Tab, l and `counter`.\n"
    "`help` lists the commands. To quit, type poweroff or press Ctrl-X.";

} // namespace

BootOutcome boot_on_screen(BootRequest request, trace::Consumer& consumer, bool has_demo) {
    namespace watch = ktrdump::watch;
    const std::string kernel = request.build.kernel(request.hardware.arch);
    const Pipe keys = make_pipe();
    fcntl(keys.writer.get(), F_SETFL, O_NONBLOCK);
    request.keyboard = keys.reader.get();

    BootOutcome outcome;
    watch::Settings settings{trace::only_kernel(trace::KernelImage::load(kernel))};
    settings.keyboard = keys.writer.get();
    settings.keep_kernel = [&] { trace::keep_kernel(kernel, trace::Keep::for_good); };
    if (has_demo) {
        settings.greeting = fmt::format(GREETING, DEMO_COMMAND);
        settings.opening_row = DEMO_ROW;
    }
    settings.feed = [&](watch::Recording& recording, const std::atomic<bool>& stop) {
        request.cancel = &stop;
        request.on_bytes = [&](std::string_view bytes) { recording.append(bytes); };
        outcome = boot(request, consumer);
        // A panic is when the trace is most worth a look.
        return outcome.kind == BootOutcome::Kind::panicked ? watch::Settings::Afterwards::stay
                                                           : watch::Settings::Afterwards::leave;
    };
    std::fputs(watch::show(settings).last_words.c_str(), stderr);
    return outcome;
}

} // namespace darter
