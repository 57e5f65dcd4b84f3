#include "host-tools/trace/frame_scanner.h"

#include <algorithm>
#include <utility>

namespace trace {
namespace {

constexpr char ESCAPE = '\x1b';
constexpr char XON = '\x11';
constexpr char XOFF = '\x13';
constexpr size_t MAX_BYTES_WITH_SKIPPED = 4 * ktr::MAX_FRAME_BYTES;
constexpr size_t VERSION_AND_TYPE = 2;

bool is_line_break(char c) {
    return c == '\r' || c == '\n';
}

} // namespace

ktr::DigitReader Frame::body() const {
    ktr::DigitReader in{text.data() + VERSION_AND_TYPE + ktr::BOOT_DIGITS,
                        text.data() + text.size() - ktr::CRC_DIGITS};
    in.number(); // the sequence
    return in;
}

uint32_t Frame::crc() const {
    const char* end = text.data() + text.size();
    return static_cast<uint32_t>(
        ktr::DigitReader{end - ktr::CRC_DIGITS, end}.fixed(ktr::CRC_DIGITS));
}

void FrameScanner::push(std::string_view bytes) {
    while (!bytes.empty()) {
        const std::string_view used = bytes.substr(0, scan(bytes));
        place_.offset += used.size();
        place_.line += std::ranges::count(used, '\n');
        bytes.remove_prefix(used.size());
    }
}

void FrameScanner::finish(bool forgive_cut) {
    if (state_ == State::mark)
        listener_.on_text({&ktr::MARK, 1});
    else if (state_ >= State::frame && state_ <= State::mark_in_frame && !forgive_cut)
        abandon_frame("the capture ends in the middle of a frame", State::text);
    state_ = State::text;
}

size_t FrameScanner::scan(std::string_view bytes) {
    const char next = bytes[0];
    switch (state_) {
    case State::text:
        return scan_text(bytes);
    case State::mark:
        return scan_mark(next);
    case State::frame:
        return scan_frame(bytes);
    case State::escape:
    case State::control:
        return scan_escape(next);
    case State::mark_in_frame:
        // A crash ends the line that it cut short, and then sends its mark.
        if (next != ktr::FRAME_RETRY || !std::ranges::all_of(after_break_, is_line_break))
            abandon_frame("a frame is cut short", State::mark);
        state_ = State::mark;
        return 0;
    case State::wreck:
        return scan_wreck(next);
    case State::line_ending:
        if (next != '\r')
            state_ = State::text;
        return is_line_break(next) ? 1 : 0;
    }
    return 1;
}

size_t FrameScanner::scan_text(std::string_view bytes) {
    if (bytes[0] == ktr::MARK) {
        state_ = State::mark;
        return 1;
    }
    const std::string_view text = bytes.substr(0, bytes.find(ktr::MARK));
    listener_.on_text(text);
    return text.size();
}

size_t FrameScanner::scan_mark(char next) {
    if (next == ktr::FRAME_OPEN) {
        state_ = State::frame;
        frame_place_ = {place_.line, place_.offset - 1};
        frame_bytes_ = 0;
        digits_.clear();
        after_break_.clear();
        return 1;
    }
    if (next == ktr::FRAME_RETRY) {
        state_ = State::line_ending;
        after_retry_ = true;
        return 1;
    }
    state_ = State::text;
    listener_.on_text({&ktr::MARK, 1});
    return 0;
}

size_t FrameScanner::scan_frame(std::string_view bytes) {
    const char next = bytes[0];
    if (digits_.size() > ktr::MAX_FRAME_BYTES || frame_bytes_ > MAX_BYTES_WITH_SKIPPED) {
        abandon_frame("a frame is too long", State::wreck);
        return 0;
    }
    if (ktr::is_digit(next)) {
        bytes = bytes.substr(0, ktr::MAX_FRAME_BYTES + 1 - digits_.size());
        const auto end = std::ranges::find_if_not(bytes, [](char c) { return ktr::is_digit(c); });
        const std::string_view run{bytes.begin(), end};
        digits_ += run;
        note_bytes(run);
        return run.size();
    }

    if (next == ktr::MARK) {
        state_ = State::mark_in_frame;
    } else if (next == ktr::FRAME_CLOSE) {
        close_frame();
    } else if (is_line_break(next) || next == ESCAPE || next == XON || next == XOFF) {
        state_ = next == ESCAPE ? State::escape : State::frame;
        note_bytes({&next, 1});
    } else {
        abandon_frame(after_break_.empty() ? "a frame is garbled" : "a frame is cut short",
                      State::wreck);
        return 0;
    }
    return 1;
}

// ECMA-48, section 5.4: a control sequence is ESC [, parameters, and a final byte from '@' up.
size_t FrameScanner::scan_escape(char next) {
    if (next == ktr::MARK || next < ' ' || frame_bytes_ > MAX_BYTES_WITH_SKIPPED) {
        state_ = State::frame;
        return 0;
    }
    if (state_ == State::escape && next == '[')
        state_ = State::control;
    else if (next >= (state_ == State::control ? '@' : '0'))
        state_ = State::frame;
    note_bytes({&next, 1});
    return 1;
}

size_t FrameScanner::scan_wreck(char next) {
    if (next == ktr::MARK || is_line_break(next)) {
        state_ = State::line_ending;
        return 0;
    }
    if (next == ktr::FRAME_CLOSE)
        state_ = State::line_ending;
    return 1;
}

void FrameScanner::note_bytes(std::string_view bytes) {
    frame_bytes_ += bytes.size();
    if (!after_break_.empty() || is_line_break(bytes[0]))
        after_break_ += bytes;
}

void FrameScanner::close_frame() {
    using Verdict = ktr::ParsedFrame::Verdict;
    const ktr::ParsedFrame parsed =
        ktr::parse_frame(digits_.data(), digits_.data() + digits_.size());
    if (parsed.verdict == Verdict::good) {
        listener_.on_frame({parsed.head, digits_, frame_place_, std::exchange(torn_, 0),
                            std::exchange(after_retry_, false)});
    } else if (parsed.verdict == Verdict::other_version) {
        listener_.on_other_version(frame_place_, digits_[0]);
    } else {
        abandon_frame("a frame fails its CRC", State::line_ending);
    }
    state_ = State::line_ending;
}

// Noise has an opening mark in it now and then, but seldom what follows one.
bool FrameScanner::looks_like_frame() const {
    constexpr size_t UNLIKE_NOISE = 16;
    return digits_.starts_with(ktr::WIRE_VERSION) || digits_.size() >= UNLIKE_NOISE;
}

void FrameScanner::abandon_frame(const char* why, State next) {
    const bool was_frame = looks_like_frame();
    if (was_frame) {
        torn_++;
        const size_t extent = frame_bytes_ - after_break_.size() + 2;
        listener_.on_torn_frame(frame_place_, why, extent);
    } else {
        const size_t first_line = std::min(digits_.size(), frame_bytes_ - after_break_.size());
        listener_.on_text(std::string{ktr::MARK, ktr::FRAME_OPEN} + digits_.substr(0, first_line));
    }
    if (!after_break_.empty())
        listener_.on_text(after_break_);
    state_ = next == State::wreck && (!was_frame || !after_break_.empty()) ? State::text : next;
}

} // namespace trace
