// darter lab grade-all: a whole class's work on one lab. It writes a table of scores, a file of
// feedback for each student, and one file of all their answers to the handout's questions.

#include "host-tools/darter/commands/lab/actions.h"
#include "host-tools/darter/commands/lab/download.h"
#include "host-tools/darter/commands/lab/grading_command.h"
#include "host-tools/darter/system/files.h"
#include "host-tools/darter/system/words.h"
#include "host-tools/trace/escape.h"
#include "host-tools/trace/file_uses.h"

#include <algorithm>
#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>

namespace darter {
namespace {

using namespace labs;

struct Marked {
    const Student& student;
    Grade grade{};
    bool has_score = true; // not if nothing could be matched, which is for a person to look at
    Arguments notes{};     // for the instructor
    std::optional<std::string> answers{};
};

std::string on_one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return trace::terminal_text(text);
}

Marked mark_student(const Student& student, const AnswerName& name, const GradeOptions& options) {
    Marked marked{student};
    Submission submission{student.uploads};
    const auto read = [&] {
        try {
            return submission.read(*name.lab);
        } catch (const BadAnswer& error) {
            marked.has_score = dynamic_cast<const Unmatched*>(&error) == nullptr;
            marked.notes.emplace_back(error.what());
            throw;
        }
    };
    marked.grade = grade(name, read, options);
    marked.answers = submission.read_answers(*name.lab);
    marked.notes += submission.doubts();
    if (marked.answers && marked.answers->find('\0') != std::string::npos) {
        marked.answers.reset();
        marked.notes.emplace_back("answers.md is not gathered: it is UTF-16, or no text at all");
    }
    return marked;
}

std::string csv_line(const Arguments& cells) {
    std::string line;
    for (const std::string& cell : cells) {
        trace::append_csv(line, on_one_line(cell));
        line += &cell == &cells.back() ? "\r\n" : ",";
    }
    return line;
}

Arguments names_of_checks(const Lab& lab) {
    Arguments names;
    for (const Scenario& scenario : lab.scenarios) {
        for (const Check& check : scenario.checks)
            names.push_back(check.name);
    }
    return names;
}

std::string csv_heading(const Lab& lab) {
    Arguments cells{"submission", "score", "out of"};
    cells += names_of_checks(lab);
    cells += {"first failure", "replay", "id", "late", "note"};
    return csv_line(cells);
}

std::string csv_row(const Marked& marked) {
    const Grade& grade = marked.grade;
    const auto score = [&](int points) { return marked.has_score ? std::to_string(points) : ""; };
    Arguments cells{marked.student.name, score(grade.points()),
                    std::to_string(grade.most_points())};
    Verdict first{.failure = grade.refusal};
    for (const Verdict& verdict : grade.verdicts) {
        cells.push_back(score(verdict.points()));
        if (first.failure.empty())
            first = verdict;
    }
    if (!grade.refusal.empty())
        cells.insert(cells.end(), names_of_checks(*grade.lab).size(), score(0));
    cells += {first.failure, first.replay, marked.student.id, marked.student.is_late ? "late" : "",
              fmt::format("{}", fmt::join(marked.notes, "; "))};
    return csv_line(cells);
}

// The site's own prefix says whose it is, both to a person and to the site.
std::string feedback_name(const Student& student, size_t number) {
    constexpr size_t LONGEST = 240;
    const std::string stem =
        student.site_prefix.empty() ? student.name : student.site_prefix + "feedback";
    return stem.size() <= LONGEST ? stem + ".txt" : fmt::format("student-{}.txt", number);
}

std::string feedback_text(const Marked& marked) {
    std::string text = fmt::format("For {}{}\n\n", on_one_line(marked.student.name),
                                   marked.student.is_late ? " (late)" : "");
    text += marked.has_score ? grade_as_text(marked.grade) : "This could not be graded.\n";
    for (const std::string& note : marked.notes)
        text += note == marked.grade.refusal && marked.has_score
                    ? ""
                    : "Note: " + on_one_line(note) + "\n";
    return text;
}

// A student's words are indented, which in Markdown shows them just as they are.
std::string answers_section(const Marked& marked) {
    constexpr std::string_view BYTE_ORDER_MARK = "\xef\xbb\xbf";
    std::string heading = on_one_line(marked.student.name);
    std::ranges::replace(heading, '`', '\'');
    std::string text =
        fmt::format("\n## `{}`{}\n\n", heading, marked.student.is_late ? " (late)" : "");
    if (!marked.answers)
        return text + "No answers.md was found.\n";
    std::string_view rest = *marked.answers;
    if (rest.starts_with(BYTE_ORDER_MARK))
        rest.remove_prefix(BYTE_ORDER_MARK.size());
    while (!rest.empty()) {
        const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
        std::string spaced = line.empty() ? "" : "    ";
        for (const char letter : line)
            spaced += letter == '\t' ? "    " : std::string{letter};
        text += trace::terminal_text(spaced) + "\n";
    }
    return text;
}

class GradeAll : public GradingCommand {
public:
    void declare(Options& options) override {
        options.text({"lab", "NAME", "Its name or number", true}, name_);
        options.text({"submissions", "FOLDER|ZIP",
                      "A folder or archive for each student, or a download from Canvas or Moodle",
                      true},
                     download_);
        options.text({"-o,--output", "FILE", "The CSV to write, such as race.csv", true}, output_);
        options.text({"--feedback", "FOLDER", "Where each student's goes (default: race-feedback)"},
                     feedback_);
        options.text({"--answers", "FILE", "Where to gather answers.md (default: race-answers.md)"},
                     answers_);
        declare_seeds(options);
    }

    int run() override {
        const AnswerName name{name_};
        const GradeOptions options = grade_options();
        name_the_outputs(*name.lab);
        trace::FileUses files;
        files.reads("the download", download_);
        files.writes("-o", output_);
        files.writes("the file of answers", answers_);
        const std::vector<Student> students =
            students_in(download_, {output_, feedback_, answers_});
        if (students.empty())
            throw std::runtime_error{download_ + " holds no submission"};

        // A student at a time, so that an interrupted grading loses nothing.
        const Descriptor csv = open_file(output_, O_WRONLY | O_CREAT | O_TRUNC);
        const Descriptor answers = open_file(answers_, O_WRONLY | O_CREAT | O_TRUNC);
        make_folder(feedback_);
        write_all(csv.get(), csv_heading(*name.lab), output_);
        write_all(answers.get(),
                  fmt::format("# Answers to lab {}, {}\n", name.lab->number, name.lab->name),
                  answers_);
        std::string to_look_at;
        size_t number = 0;
        size_t scored = 0;
        for (const Student& student : students) {
            const Marked marked = mark_student(student, name, options);
            write_all(csv.get(), csv_row(marked), output_);
            write_all(answers.get(), answers_section(marked), answers_);
            write_file(feedback_ + "/" + feedback_name(student, ++number), feedback_text(marked));

            const std::string shown = on_one_line(student.name);
            fmt::print(stderr, "{:>3}/{} {}{}\n",
                       marked.has_score ? std::to_string(marked.grade.points()) : "?",
                       marked.grade.most_points(), shown, student.is_late ? " (late)" : "");
            scored += marked.has_score ? 1 : 0;
            for (const std::string& note : marked.notes)
                to_look_at +=
                    fmt::format("  {}{}: {}\n", shown, marked.has_score ? "" : " has no score",
                                on_one_line(note));
        }
        fmt::print(stderr,
                   "Scored {} of {} in {}. The feedback is in {}/, and the answers in {}.\n",
                   scored, students.size(), output_, feedback_, answers_);
        if (!to_look_at.empty())
            fmt::print(stderr, "Please look at these:\n{}", to_look_at);
        return EXIT_CLEAN;
    }

private:
    // Beside the CSV, unless that is some such thing as /dev/stdout.
    void name_the_outputs(const Lab& lab) {
        namespace fs = std::filesystem;
        const bool is_plain = !file_exists(output_) || is_regular_file(fs::symlink_status(output_));
        const std::string stem =
            is_plain ? fs::path{output_}.replace_extension().string() : lab.name;
        if (feedback_.empty())
            feedback_ = stem + "-feedback";
        if (answers_.empty())
            answers_ = stem + "-answers.md";
    }

    std::string name_;
    std::string download_;
    std::string output_;
    std::string feedback_;
    std::string answers_;
};

} // namespace

std::unique_ptr<Command> make_lab_grade_all() {
    return std::make_unique<GradeAll>();
}

} // namespace darter
