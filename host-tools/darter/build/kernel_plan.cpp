#include "host-tools/darter/build/kernel_plan.h"

#include "host-tools/darter/build/hints.h"
#include "host-tools/darter/build/ninja_file.h"
#include "host-tools/darter/build/program_links.h"
#include "host-tools/darter/build/user_choices.h"
#include "host-tools/darter/build/workshop.h"
#include "host-tools/darter/machine/build.h"
#include "host-tools/darter/system/files.h"
#include "host-tools/darter/system/tool.h"
#include "host-tools/trace/escape.h"
#include "host-tools/trace/source_files.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <unistd.h>

namespace darter {
namespace {

struct Source {
    // Objects are linked in this order, the unchecked before the checked.
    enum class Origin : uint8_t { tree, patched, harness, student, with };

    std::string path; // from the top of the tree; for a --with file, as the user gave it
    Origin origin = Origin::tree;
    bool is_user_code = false;
    bool is_in_own_program = false; // which is traced, and whose symbols go with the kernel's
    bool is_checked = false;
    std::string object{};

    bool is_c() const { return path.ends_with(".c"); }
    // Such a file is compiled for every build: dates cannot be trusted to show that it, or a header
    // beside it, has changed.
    bool is_own() const { return origin >= Origin::student; }
};

using Origin = Source::Origin;

Origin origin_of(const OverlayFile& file) {
    if (file.author == OverlayFile::Author::tree)
        return Origin::patched;
    return file.author == OverlayFile::Author::harness ? Origin::harness : Origin::student;
}

std::string plain_name(const std::string& path) {
    std::string name = base_name(path);
    const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; };
    std::replace_if(name.begin(), name.end(), is_odd, '_');
    return name;
}

// `SpinGuard{lock};` must not build, but `*p++;` must. Clang has one flag for both warnings, so
// only their words tell them apart.
void refuse_dropped_guards(const std::string& warnings) {
    if (warnings.find("warning: ignoring temporary created by a constructor") != std::string::npos)
        throw BuildError{
            "it does not compile: a guard with no name is dropped at once. Name it, as "
            "in `SpinGuard guard{lock};`\n" +
            first_messages(warnings)};
}

class KernelPlan {
public:
    KernelPlan(const BuildRequest& request, const Recipe& recipe, const std::string& out)
        : request_{request}, recipe_{recipe}, out_{out}, with_{files_to_build(request.with)},
          checked_{sources_matching(request.checked, recipe.all("sources"))},
          workshop_{request, recipe, out}, ninja_{workshop_.path()} {}

    Products build() {
        try {
            plan_with_files();
            plan_tree_and_overlay();
            plan_programs();
            plan_kernel();
            ninja_.run();
        } catch (const BuildError& error) {
            refuse_outside_includes();
            throw BuildError{workshop_.tidy(error.what()) + hint_for(error.what())};
        }
        refuse_outside_includes();

        std::string warnings;
        for (const std::vector<Source>* sources : {&kernel_, &mains_, &helpers_}) {
            for (const Source& source : *sources)
                warnings +=
                    source.origin >= Origin::harness ? ninja_.messages_of(source.object) : "";
        }
        refuse_dropped_guards(workshop_.tidy(warnings));
        products_.warnings = first_messages(workshop_.tidy(warnings));
        return products_;
    }

private:
    // Only the compiler can say whether a file defines main. So C files are first compiled as a
    // program's, and go into the kernel if none of them does.
    void plan_with_files() {
        std::vector<Source> c_files;
        for (const std::string& path : with_) {
            if (path.ends_with(".c"))
                c_files.push_back(compiled({path, Origin::with, true, true}));
        }
        if (!c_files.empty())
            ninja_.run();
        for (const Source& file : c_files)
            (has_main(file) ? mains_ : helpers_).push_back(file);
        if (mains_.empty())
            helpers_.clear();
        for (const std::string& path : with_) {
            if (mains_.empty() || !path.ends_with(".c"))
                kernel_.push_back(compiled({path, Origin::with}));
        }
    }

    void plan_tree_and_overlay() {
        std::map<std::string, Origin> overlay;
        for (const OverlayFile& file : request_.overlay) {
            overlay[file.path] = origin_of(file);
            const Arguments& own = request_.include_folders;
            const auto holds_it = [&](const std::string& folder) {
                return file.path.starts_with(folder + "/");
            };
            if (file.path.ends_with(".h") && std::none_of(own.begin(), own.end(), holds_it))
                changes_headers_ = true;
        }
        const auto take_origin = [&](const std::string& path) {
            const auto laid_over = overlay.extract(path);
            return laid_over ? laid_over.mapped() : Origin::tree;
        };
        for (const std::string& path : recipe_.all("sources"))
            kernel_.push_back(compiled({path, take_origin(path)}));
        for (const std::string& path : recipe_.all("user_sources"))
            library_.push_back(compiled({path, take_origin(path), true}).object);
        for (const auto& [path, origin] : overlay) {
            if (path.ends_with(".cpp"))
                kernel_.push_back(compiled({path, origin}));
        }
        plan_labs_programs(overlay);
    }

    // A student's C file with no main is a part of the harness's programs.
    void plan_labs_programs(const std::map<std::string, Origin>& overlay) {
        const auto is_c = [](const auto& file) { return file.first.ends_with(".c"); };
        const bool has_students = std::ranges::any_of(overlay, [&](const auto& file) {
            return is_c(file) && file.second == Origin::student;
        });
        std::vector<Source> files;
        for (const auto& [path, origin] : overlay) {
            if (path.ends_with(".c"))
                files.push_back(compiled({path, origin, true, has_students}));
        }
        if (has_students)
            ninja_.run();
        for (const Source& file : files)
            (!has_students || has_main(file) ? mains_ : helpers_).push_back(file);
    }

    bool has_main(const Source& file) const {
        return defines_main(workshop_.path() + "/" + file.object);
    }

    void plan_programs() {
        ProgramLinks links{recipe_, library_, ninja_};
        for (const Source& main : mains_) {
            const std::string name = std::filesystem::path{main.path}.stem();
            const std::string file = fmt::format("program-{}", products_.programs.size());
            if (!products_.programs.emplace(name, out_ + "/" + file).second)
                throw std::runtime_error{"two files would both make the program /bin/" +
                                         trace::terminal_text(name) + ": rename one"};
            if (with_.empty() ? main.is_in_own_program : main.origin == Origin::with)
                products_.with_programs.push_back(name);
            Arguments objects{main.object};
            for (const Source& helper : helpers_) {
                if ((helper.origin == Origin::with) == (main.origin == Origin::with))
                    objects.push_back(helper.object);
            }
            if (main.is_in_own_program)
                links.add_own(file, objects, main.is_checked);
            else
                links.add_plain(file, objects);
            products_.is_checked = products_.is_checked || main.is_checked;
        }
        programs_for_kernel_ = links.objects_for_kernel();
    }

    void plan_kernel() {
        std::stable_sort(kernel_.begin(), kernel_.end(), [](const Source& a, const Source& b) {
            return std::pair{a.is_checked, a.origin} < std::pair{b.is_checked, b.origin};
        });
        products_.is_checked |= kernel_.back().is_checked || request_.needs_checker;
        Arguments objects = programs_for_kernel_;
        for (const std::string& object : recipe_.all("assembled"))
            objects.push_back("main/" + object);
        objects.push_back(planned_source_list());
        for (const std::string& object : recipe_.all("check_objects")) {
            if (products_.is_checked)
                objects.push_back("main/" + object);
        }
        for (const Source& source : kernel_) {
            objects.push_back(source.object);
            if (source.origin >= (with_.empty() ? Origin::harness : Origin::with))
                products_.workload_objects.push_back(source.object);
        }
        Arguments link = recipe_.all("link");
        link += {locate_own_build().symbols_tool(), request_.arch, "out",
                 std::string{"-Map=out"} + LINK_MAP};
        ninja_.add({"link", "out/kernel.elf", objects, link += objects});
    }

    // The checksums of the files that are not the tree's, the headers beside a --with file
    // included.
    std::string planned_source_list() {
        std::string list;
        for (const OverlayFile& file : request_.overlay)
            list += trace::source_list_line(file.path, file.text) + file.source_list_line;
        std::set<std::filesystem::path> files{with_.begin(), with_.end()};
        std::error_code unreadable;
        for (const std::filesystem::path file : with_) {
            const std::filesystem::path folder = file.parent_path();
            for (const auto& beside :
                 std::filesystem::directory_iterator{folder / ".", unreadable}) {
                if (beside.path().extension() == ".h")
                    files.insert(beside.path());
            }
        }
        for (const std::filesystem::path& file : files) {
            if (std::filesystem::file_size(file, unreadable) <= trace::LARGEST_SOURCE_BYTES &&
                access(file.c_str(), R_OK) == 0)
                list += trace::source_list_line(file, read_file(file));
        }
        write_file(out_ + "/sources.md5", list);
        ninja_.add({"link",
                    "out/sources.o",
                    {},
                    {recipe_.one("nasm"), "-f", recipe_.one("nasm_format"),
                     fmt::format("-DNAME={}", trace::SOURCE_LIST), "-DFILE='out/sources.md5'", "-o",
                     "out/sources.o", "kernel/debug/carried.asm"}});
        return "out/sources.o";
    }

    // Gives the source its object: the main build's, or one that a new step makes.
    Source compiled(Source source) {
        const bool is_named = source.origin >= Origin::harness || checked_.contains(source.path);
        source.is_checked =
            (source.is_user_code ? source.is_in_own_program : is_named) && !request_.unchecked;
        if (source.origin == Origin::tree && !source.is_checked && !changes_headers_) {
            source.object = "main/" + source.path + ".o";
            return source;
        }
        source.object = object_name(source);
        NinjaFile::Step step{"compile", source.object, {}, {}};
        if (source.origin == Origin::with) {
            // In the user's folder the path can be used as given, and so it is the one that
            // messages, events and DWARF name.
            const std::string top = NINJAS_FOLDER;
            step.directory = std::filesystem::current_path();
            step.command = compile_command(source, top);
            step.command += names_for_the_tree_beside(source.path);
            step.command += {source.path, "-o", top + source.object};
        } else {
            step.inputs = {(source.origin == Origin::tree ? "" : OVERLAY) + source.path};
            step.command = compile_command(source, "./");
            step.command +=
                {"-iquote", folder_of(source.path), step.inputs[0], "-o", source.object};
            step.lists_inputs = !source.is_own();
        }
        if (step.lists_inputs)
            step.command += {"-MD", "-MF", source.object + ".d"};
        if (source.origin == Origin::student) {
            step.command +=
                {"-Xclang", "-sys-header-deps",        "-Xclang", "-header-include-file",
                 "-Xclang", source.object + ".headers"};
            student_sources_.push_back(source);
        }
        ninja_.add(std::move(step));
        return source;
    }

    // The linker script sorts code by the folders in these names, and by their endings.
    std::string object_name(const Source& source) {
        const std::string path =
            source.origin == Origin::with
                ? fmt::format("with/{}/{}", with_count_++, plain_name(source.path))
                : source.path;
        const char* checked = source.origin >= Origin::harness ? ".own.checked" : ".checked";
        return fmt::format("{}{}{}.o", source.is_own() ? OWN_OBJECTS : "cached/", path,
                           source.is_checked ? checked : "");
    }

    // `top` is how the command reaches the workshop.
    Arguments compile_command(const Source& source, const std::string& top) const {
        Arguments command{recipe_.one("compiler"), "-c"};
        command +=
            source.is_c() ? Arguments{"-xc", "-std=gnu17"} : Arguments{"-xc++", "-std=c++20"};
        command += recipe_.all(source.is_user_code ? "user_flags" : "flags");
        if (source.is_own())
            command.emplace_back("-Wno-error=unused-value"); // see refuse_dropped_guards()
        if (source.is_checked)
            command += recipe_.all("checked_flags");
        if (source.is_in_own_program)
            command += recipe_.all("program_flags");
        const std::string overlay = top == "./" ? OVERLAY : top + OVERLAY;
        if (source.is_user_code)
            command.push_back("-idirafter" + top + "iso/user/include");
        for (const std::string& folder : request_.include_folders)
            command.push_back(fmt::format("-I{}{}", overlay, folder));
        for (const std::string& folder : recipe_.all("include_folders")) {
            for (const std::string& place : {overlay, top})
                command.push_back("-I" + place + (folder == "." ? "" : folder));
        }
        return command += {"-ffile-prefix-map=" + top + "=", "-ffile-prefix-map=" + overlay + "="};
    }

    // The compiler looks for a header beside the includer first. So a file at the top of a checkout
    // finds the kernel's headers by the user's path, and they would pass for the user's own.
    Arguments names_for_the_tree_beside(const std::string& file) const {
        const std::string folder = file.find('/') == std::string::npos ? "." : folder_of(file);
        Arguments flags;
        std::error_code not_there;
        for (const std::string& part : recipe_.all("source_folders")) {
            const std::string beside = fmt::format("{}/{}/", folder, part);
            if (std::filesystem::equivalent(beside, workshop_.path() + "/" + part, not_there))
                flags.push_back(fmt::format("-ffile-prefix-map={}={}/", beside, part));
        }
        return flags;
    }

    // An error message would quote the host's file, and a solution would simply compile. The
    // compiler lists each header as it opens it, in a file that holds nothing else.
    void refuse_outside_includes() const {
        for (const Source& source : student_sources_) {
            std::ifstream headers{fmt::format("{}/{}.headers", workshop_.path(), source.object)};
            for (std::string header; std::getline(headers, header);) {
                const bool is_outside =
                    header.starts_with('/') && !header.starts_with(recipe_.one("builtin"));
                if (is_outside || header.find("..") != std::string::npos)
                    throw BuildError{
                        fmt::format("{} includes {}: name each header from the top of the tree",
                                    base_name(source.path), first_messages(header))};
            }
        }
    }

    const BuildRequest& request_;
    const Recipe& recipe_;
    const std::string out_;
    const Arguments with_;
    const std::set<std::string> checked_;
    const Workshop workshop_;
    NinjaFile ninja_;

    // The main build's objects were compiled with the tree's headers. If the overlay replaces one,
    // everything is compiled again, and Ninja learns for the next build what depends on it.
    bool changes_headers_ = false;
    size_t with_count_ = 0;
    std::vector<Source> kernel_;
    std::vector<Source> mains_; // each makes a program
    std::vector<Source>
        helpers_; // the other C files, which join each program of --with or of the lab
    std::vector<Source> student_sources_;
    Arguments library_;
    Arguments programs_for_kernel_;
    Products products_;
};

} // namespace

Products build_products(const BuildRequest& request, const Recipe& recipe, const std::string& out) {
    return KernelPlan{request, recipe, out}.build();
}

} // namespace darter
