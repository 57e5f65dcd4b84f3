#include "host-tools/ktrdump/pipeline.h"

#include "host-tools/ktrdump/filter.h"
#include "host-tools/ktrdump/notices.h"
#include "host-tools/ktrdump/sinks.h"
#include "host-tools/trace/time_merger.h"

namespace ktrdump {
namespace {

// Someone may be watching the rows of a live trace arrive.
trace::Output::Delivery delivery_for(const Options& options) {
    return prints_rows(options) && is_live(options) ? trace::Output::Delivery::as_it_comes
                                                    : trace::Output::Delivery::whole;
}

} // namespace

template <typename Stage, typename... Settings>
void Pipeline::put_in_front(Settings&&... settings) {
    stages_.push_back(
        std::make_unique<Stage>(std::forward<Settings>(settings)..., *stages_.back()));
}

Pipeline::Pipeline(Options options, std::string program)
    : options_(std::move(options)),
      output_(options_.format->shape == Format::Shape::folder ? "" : options_.output,
              delivery_for(options_)) {
    stages_.push_back(make_sink({options_, thread_names_, output_}));
    if (options_.filters.any() && !wants_analysis(options_) &&
        options_.format->shape != Format::Shape::picture)
        put_in_front<Filter>(options_.filters);
    if (options_.names)
        put_in_front<ThreadNames>(thread_names_);
    if (options_.sorted || !prints_rows(options_))
        put_in_front<trace::TimeMerger>();

    const bool tell_gaps =
        prints_rows(options_) && options_.format->name == "text" && !is_aligned(options_, output_);
    notices_ =
        std::make_unique<Notices>(Notices::Settings{std::move(program), tell_gaps, options_.console,
                                                    options_.format->name == "schedgraph"},
                                  output_, *stages_.back());
}

Pipeline::~Pipeline() = default;

trace::Consumer& Pipeline::input() {
    return *notices_;
}

bool Pipeline::saw_ending() const {
    return notices_->saw_ending();
}

// Damage comes first: findings in a damaged trace may be of its making.
ExitStatus Pipeline::exit_status() const {
    const bool damaged = notices_->saw_damage() || stages_.front()->read_other_damage();
    return damaged ? DAMAGED : notices_->has_findings() ? FINDINGS : READ_WHOLE;
}

} // namespace ktrdump
