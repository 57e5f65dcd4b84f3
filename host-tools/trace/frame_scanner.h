// Separates frames from the console text round them, and checks each frame's CRC. Within a frame it
// skips what a terminal program may add: escape sequences, flow control, and the line breaks of a
// wrapped line. Whatever goes wrong, it is ready again at the next opening mark.
#pragma once

#include <string>
#include <string_view>

#include "ktr/wire/frame.h"

namespace trace {

struct Place {
    uint64_t line = 1;
    uint64_t offset = 0;
};

struct Frame {
    ktr::FrameHead head;
    std::string text; // all between the marks
    Place place;
    uint64_t torn_before; // frames reported as damaged since the previous good one
    bool after_retry;     // it is the first after "~|"

    ktr::DigitReader body() const;
    uint32_t crc() const;
};

class FrameScanner {
public:
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void on_text(std::string_view text) = 0;
        virtual void on_frame(Frame frame) = 0;
        virtual void on_torn_frame(Place place, const char* why, size_t bytes_read) = 0;
        virtual void on_other_version(Place place, char version) = 0;
    };

    explicit FrameScanner(Listener& listener) : listener_(listener) {}

    void push(std::string_view bytes);
    void finish(bool forgive_cut);
    Place place() const { return place_; }

private:
    enum class State : uint8_t {
        text,
        mark,          // after '~'
        frame,         // after "~{"
        escape,        // in a frame, after ESC
        control,       // in a frame, after ESC [
        mark_in_frame, // in a frame, after '~'
        wreck,         // in the rest of a damaged frame
        line_ending,   // after a frame
    };

    // Each returns how many of the bytes it has used, which may be none if it changes the state.
    size_t scan(std::string_view bytes);
    size_t scan_text(std::string_view bytes);
    size_t scan_mark(char next);
    size_t scan_frame(std::string_view bytes);
    size_t scan_escape(char next);
    size_t scan_wreck(char next);

    void note_bytes(std::string_view bytes);
    void close_frame();
    void abandon_frame(const char* why, State next);
    bool looks_like_frame() const;

    Listener& listener_;
    State state_ = State::text;
    Place place_;
    Place frame_place_;
    std::string digits_;
    size_t frame_bytes_ = 0;  // with all that was skipped
    std::string after_break_; // the frame's bytes from its first line break: text, if it is torn
    uint64_t torn_ = 0;
    bool after_retry_ = false;
};

} // namespace trace
