// darter image: a copy of darter.iso that skips the menu and runs the given commands.

#include "host-tools/darter/machine/image.h"
#include "host-tools/darter/commands/shared.h"

namespace darter {
namespace {

class ImageCommand : public Command {
public:
    void declare(Options& options) override {
        options.choice({"--arch", "i386|x86_64", "The kernel (default: the best the CPU can run)"},
                       settings_.arch, ARCHES);
        options.text({"-c,--commands", "'COMMAND; COMMAND'", "What the kernel's shell runs first"},
                     settings_.commands);
        declare_boot_options(options, settings_.options);
        options.text({"-o,--output", "FILE", "The image to write", true}, output_);
    }

    int run() override {
        trace::FileUses files;
        KernelChoice{}.add_inputs(files);
        files.writes("-o", output_);
        const Build build = own_build();
        Image image{build.image()};
        image.boot_into(settings_);
        image.renew_volume_serial();
        image.save(output_);
        for (const std::string& arch : ARCHES)
            if (settings_.arch.empty() || settings_.arch == arch)
                remember_kernel(build, arch, trace::Keep::for_good);
        return EXIT_CLEAN;
    }

private:
    BootSettings settings_;
    std::string output_;
};

} // namespace

std::unique_ptr<Command> make_image_command() {
    return std::make_unique<ImageCommand>();
}

} // namespace darter
