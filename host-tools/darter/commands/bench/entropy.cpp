// Each event is described as the wire format would guess it, from its own frame alone. But where
// the format spends whole digits, a choice here costs only -log2 of its share in the whole capture,
// as it would with a perfect arithmetic coder whose tables were free.

#include "host-tools/darter/commands/bench/entropy.h"

#include "host-tools/trace/reader.h"
#include "ktr/wire/event_model.h"

#include <bit>
#include <cmath>
#include <map>
#include <set>

namespace darter::bench {
namespace {

// The cost of one part of the events.
class Account {
public:
    // Only the choices of one `question` compete.
    void choose(std::string_view question, int64_t answer) { answers_[question][answer]++; }
    void choose_one_of(size_t count) { plain_bits_ += std::log2(static_cast<double>(count)); }
    // A number's length is a choice, and the bits below its first are taken as noise.
    void spell(std::string_view question, uint64_t number, int64_t usual_length = 0) {
        const auto length = static_cast<int64_t>(std::bit_width(number));
        choose(question, length - usual_length);
        plain_bits_ += static_cast<double>(std::max<int64_t>(length - 1, 0));
    }

    double digits() const {
        double bits = plain_bits_;
        for (const auto& [question, counts] : answers_) {
            double total = 0;
            for (const auto& [answer, count] : counts)
                total += count;
            for (const auto& [answer, count] : counts)
                bits -= count * std::log2(count / total);
        }
        return bits / std::log2(ktr::DIGITS);
    }

private:
    std::map<std::string_view, std::map<int64_t, double>> answers_;
    double plain_bits_ = 0;
};

// The addresses or values that a frame has had.
class Seen {
public:
    // A new one is spelt as a difference from the nearest, without its low zeros.
    void describe(uint64_t value, Account& account) {
        const auto above = values_.lower_bound(value);
        const bool is_known = above != values_.end() && *above == value;
        account.choose("seen", is_known ? 1 : 0);
        account.choose_one_of(values_.size());
        if (is_known)
            return;
        const uint64_t up = value - *std::prev(above);
        const uint64_t distance = above != values_.end() ? std::min(up, *above - value) : up;
        const int zeros = std::countr_zero(distance);
        account.choose("direction", distance == up ? 1 : 0);
        account.choose("zeros", zeros);
        account.spell("distance", distance >> zeros >> 1);
        values_.insert(value);
    }

private:
    std::set<uint64_t> values_{0};
};

struct Path {
    const trace::Site* site = nullptr;
    Path* successor = nullptr;
    std::array<ktr::Guess<uint64_t>, trace::MAX_ARGUMENTS> words{};
    int64_t time_length = 0;
};

// All that is known within one frame.
struct Frame {
    size_t events = 0;
    uint64_t time = 0;
    const trace::Thread* thread = nullptr;
    Path* previous = nullptr;
    std::map<std::tuple<const trace::Site*, const trace::Caller*, const trace::Caller*>, Path>
        paths;
    std::map<const trace::Site*, const Path*> latest_of_site;
    Seen callers, values;
};

class Estimator : public trace::Consumer {
public:
    void on_event(const trace::Event& event) override {
        Frame& frame = frames_[event.cpu];
        if (frame.events == ktr::MAX_FRAME_EVENTS)
            frame = {};
        const uint64_t elapsed = frame.events++ == 0 ? 0 : event.timestamp - frame.time;
        Path& path = find_path(frame, event);
        describe_words(frame, path, event);
        times.spell("time", elapsed, path.time_length);
        path.time_length = static_cast<int64_t>(std::bit_width(elapsed));
        paths.choose("same thread",
                     std::exchange(frame.thread, event.thread) == event.thread ? 1 : 0);
        if (frame.previous != nullptr)
            frame.previous->successor = &path;
        frame.latest_of_site[event.site] = frame.previous = &path;
        frame.time = event.timestamp;
    }

    Account times, paths, arguments;

private:
    Path& find_path(Frame& frame, const trace::Event& event) {
        enum Kind : uint8_t { EXPECTED, KNOWN, LIKE_EXPECTED, LIKE_KNOWN, NEW_SITE };
        const Path* expected = frame.previous != nullptr ? frame.previous->successor : nullptr;
        const auto [entry, is_new] =
            frame.paths.try_emplace({event.site, event.caller1, event.caller2});
        Path& path = entry->second;
        if (!is_new) {
            paths.choose("kind", &path == expected ? EXPECTED : KNOWN);
            paths.choose_one_of(&path == expected ? 1 : frame.paths.size());
            return path;
        }
        const auto like = frame.latest_of_site.find(event.site);
        if (like == frame.latest_of_site.end()) {
            paths.choose("kind", NEW_SITE);
            paths.choose("site", event.site->number);
            path = {
                event.site, &path, {}, frame.previous != nullptr ? frame.previous->time_length : 0};
        } else {
            const bool is_expected = expected != nullptr && expected->site == event.site;
            paths.choose("kind", is_expected ? LIKE_EXPECTED : LIKE_KNOWN);
            paths.choose_one_of(is_expected ? 1 : frame.latest_of_site.size());
            path = *like->second;
        }
        for (const trace::Caller* caller : {event.caller1, event.caller2})
            frame.callers.describe(caller != nullptr ? caller->pc : 0, paths);
        return path;
    }

    void describe_words(Frame& frame, Path& path, const trace::Event& event) {
        int64_t wrong = 0;
        for (size_t i = 0; i < event.words.size(); i++) {
            if (path.words[i].next == event.words[i]) {
                path.words[i].confirm();
                continue;
            }
            wrong |= 1 << i;
            frame.values.describe(event.words[i], arguments);
            path.words[i].correct(event.words[i]);
        }
        arguments.choose(event.site->type->name, wrong);
    }

    std::map<uint32_t, Frame> frames_; // by CPU
};

} // namespace

Entropy estimate_entropy(const std::string& capture, const std::string& kernel) {
    Estimator estimator;
    trace::Reader reader{trace::kernel_finder(kernel), estimator};
    reader.read_file(capture);
    const auto events = static_cast<double>(reader.summary().events);
    return {estimator.times.digits() / events, estimator.paths.digits() / events,
            estimator.arguments.digits() / events};
}

} // namespace darter::bench
