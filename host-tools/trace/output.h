// Buffered output on which every failure is an Error, so that a full disk never leaves a short file
// and a clean exit. Nothing is written by the destructor: finish with close().
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace trace {

class Output {
public:
    enum class Delivery : uint8_t {
        whole,       // it replaces an older file only at close(), and only if all went well
        as_it_comes, // at the first flush()
    };

    // "" and "-" are standard output.
    explicit Output(std::string path = "", Delivery delivery = Delivery::whole);
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    // Keeps everything in buffer(), and writes nowhere.
    struct InMemory {};
    explicit Output(InMemory /*tag*/) : in_memory_(true) {}

    void write(std::string_view bytes) {
        buffer_ += bytes;
        flush_if_full();
    }

    // To spare a copy, append to this and then call flush_if_full().
    std::string& buffer() { return buffer_; }

    void flush_if_full() {
        if (buffer_.size() >= FULL_BYTES)
            flush();
    }

    void flush();
    void close();
    bool is_terminal() const;

    // If whoever reads a pipe goes away, calls this once and drops the rest, in place of throwing.
    void outlive_reader(std::function<void()> on_loss) { on_loss_ = std::move(on_loss); }

private:
    static constexpr size_t FULL_BYTES = size_t{64} << 10;

    bool is_standard() const { return path_.empty() || path_ == "-"; }
    void open();
    void open_draft();
    [[noreturn]] void fail();

    std::string path_;
    Delivery delivery_ = Delivery::whole;
    std::string draft_; // the file that is written in its place
    std::string buffer_;
    std::function<void()> on_loss_;
    bool has_lost_reader_ = false;
    int descriptor_ = -1;
    bool in_memory_ = false;
    bool closed_ = false;
};

} // namespace trace
