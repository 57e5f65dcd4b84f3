// The files that a command will read and write, so that it can refuse, before it has touched any,
// to write one twice or over what it reads. Links and other spellings of a path count as that path.
#pragma once

#include <string>
#include <vector>

namespace trace {

class FileUses {
public:
    // `role` is how the user knows it: "--save". An empty path is passed over.
    void reads(const std::string& role, const std::string& path) { add({role, path, false}); }
    void writes(const std::string& role, const std::string& path) { add({role, path, true}); }
    // For a shell's `<` and `>`.
    void reads_standard_input() { reads("standard input", "/dev/stdin"); }
    void writes_standard_output() { writes("standard output", "/dev/stdout"); }

private:
    struct Use {
        std::string role;
        std::string path;
        bool is_output;
    };

    // Throws an Error that names both roles, if this clashes with an earlier use.
    void add(Use use);

    std::vector<Use> uses_;
};

// Where writing to `path` would put the bytes, whether or not that file exists yet.
std::string final_target(const std::string& path);

} // namespace trace
