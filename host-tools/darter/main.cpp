// Parses the command line and runs one subcommand.

#include "host-tools/darter/command.h"
#include "host-tools/trace/error.h"

#include <csignal>
#include <iostream>

namespace darter {
namespace {

struct Entry {
    const char* name;
    const char* summary;
    std::unique_ptr<Command> (*make)();
};

constexpr Entry COMMANDS[] = {
    {"run", "Boot the kernel in QEMU and show its trace", make_run_command},
    {"image", "Write a disk image that boots straight into some commands", make_image_command},
    {"explore", "Try many seeds until a run goes wrong", make_explore_command},
    {"bench", "Measure Darter beside ftrace and babeltrace2", make_bench_command},
    {"lab", "Start, grade and hand in the labs", make_lab_command},
    {"doctor", "Check the tools that Darter needs", make_doctor_command},
    {"flash", "Write the image to a USB stick", make_flash_command},
};

int dispatch(const options::Words& words) {
    options::Parser parser{"darter",
                           words == options::Words{"help"} ? options::Words{"--help"} : words,
                           "Boots the Darter kernel and shows its trace."};
    struct {
        std::unique_ptr<Command> command;
        bool chosen = false;
    } commands[std::size(COMMANDS)];
    for (size_t i = 0; i < std::size(COMMANDS); i++) {
        Options options =
            parser.options().subcommand(COMMANDS[i].name, COMMANDS[i].summary, commands[i].chosen);
        commands[i].command = COMMANDS[i].make();
        commands[i].command->declare(options);
    }
    if (!parser.parse_subcommand())
        return EXIT_CLEAN;
    for (const auto& [command, chosen] : commands) {
        if (chosen)
            return command->run();
    }
    std::cerr << parser.help();
    return EXIT_USAGE;
}

} // namespace
} // namespace darter

int main(int argc, char** argv) {
    // A closed pipe then shows as a failed write, and destructors still run.
    std::signal(SIGPIPE, SIG_IGN);
    trace::explain_uncaught_lack_of_memory();
    try {
        return darter::dispatch({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << "darter: " << trace::message_of(error) << '\n';
        return darter::EXIT_USAGE;
    }
}
