// darter lab grade: one student's work.

#include "host-tools/darter/commands/lab/actions.h"
#include "host-tools/darter/commands/lab/grading_command.h"
#include "host-tools/darter/system/descriptor.h"
#include "host-tools/trace/escape.h"
#include "host-tools/trace/file_uses.h"
#include "labs/runner/submission.h"

#include <fcntl.h>

namespace darter {
namespace {

using namespace labs;

class GradeOne : public GradingCommand {
public:
    void declare(Options& options) override {
        options.text({"lab", "NAME", "Its name or number; NAME:starter for the starter"}, name_);
        options.text({"--json", "FILE", "Also write Gradescope's results.json"}, json_path_);
        options.text({"--from", "SUBMISSION", "Grade this folder, archive or file, and not work/"},
                     from_);
        declare_seeds(options);
    }

    int run() override {
        const GradeOptions options = grade_options();
        trace::FileUses files;
        files.reads("--from", from_);
        files.writes("--json", json_path_);
        if (!from_.empty())
            submission_.emplace(from_);
        const std::vector<AnswerName> names = chosen();
        const Descriptor json =
            json_path_.empty() ? Descriptor{} : open_file(json_path_, O_WRONLY | O_CREAT | O_TRUNC);

        std::vector<Grade> grades;
        bool is_perfect = true;
        for (const AnswerName& name : names) {
            const auto read = [&] {
                return submission_ ? submission_->read(*name.lab) : name.read();
            };
            grades.push_back(grade(name, read, options));
            fmt::print("{}{}", grades.size() > 1 ? "\n" : "", grade_as_text(grades.back()));
            std::fflush(stdout);
            is_perfect = is_perfect && grades.back().points() == grades.back().most_points();
        }
        for (const std::string& doubt : submission_ ? submission_->doubts() : Arguments{})
            fmt::print(stderr, "darter: {}\n", trace::terminal_text(doubt));
        if (json.is_open())
            write_all(json.get(), grades_as_json(grades), json_path_);
        return is_perfect ? EXIT_CLEAN : EXIT_FAILED;
    }

private:
    std::vector<AnswerName> chosen() const {
        if (!name_.empty())
            return {AnswerName{name_}};
        std::vector<AnswerName> names;
        if (!submission_) {
            for (const Lab* lab : started_labs())
                names.emplace_back(lab->name);
            return names;
        }
        for (const Lab& lab : all_labs()) {
            if (submission_->has(lab))
                names.emplace_back(lab.name);
        }
        if (names.empty())
            throw std::runtime_error{submission_->complaint().empty()
                                         ? from_ + " holds no lab's folder: name the lab"
                                         : submission_->complaint()};
        return names;
    }

    std::string name_;
    std::string json_path_;
    std::string from_;
    std::optional<Submission> submission_;
};

} // namespace

std::unique_ptr<Command> make_lab_grade() {
    return std::make_unique<GradeOne>();
}

} // namespace darter
