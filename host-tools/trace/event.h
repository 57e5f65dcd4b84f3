// A trace as the host's tools see it: decoded, checked against the kernel's image, and with names.
// Everything that an Event points to lives as long as the Reader that made it, so an Event may be
// copied and kept. Strings are the kernel's own bytes: escape them for wherever they are going.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ktr/format.h"
#include "ktr/layout.h"
#include "ktr/wire/status.h"

namespace trace {

class KernelImage;

constexpr size_t MAX_ARGUMENTS = ktr::EntryRecord<uint32_t>::WORDS;

struct Parameter {
    std::string label;  // NAME, for "NAME=%p"; otherwise "arg0", "arg1"...
    std::string before; // the format's text since the previous conversion
    ktr::Conversion conversion;
    ktr::Kind kind;
    uint32_t first_word; // where it starts in Event::words
};

// One KTR_EVENT.
struct EventType {
    uint32_t number; // its place in the kernel's table, and its bit in ktr::Switches
    std::string name;
    std::string format;
    std::vector<Parameter> parameters;
    std::string after; // the format's text after the last conversion
    const KernelImage* kernel = nullptr;
};

// One KTR_LOG.
struct Site {
    uint32_t number;
    const EventType* type;
    std::string file;
    uint32_t line;
};

// A return address. There is one object for each address, so pointers to them can be compared.
struct Caller {
    uint64_t pc;
    std::string function; // "zfree"
    std::string text;     // "zfree+33"
};

// A thread under one name. A thread that is renamed gets another, with the same id.
struct Thread {
    uint32_t id; // never used twice in one boot
    std::string name;
};

struct Event {
    uint64_t index;
    uint64_t timestamp;
    uint32_t cpu;
    const Thread* thread; // null if unknown
    const Site* site;
    const Caller* caller1; // null if there is none
    const Caller* caller2;
    std::array<uint64_t, MAX_ARGUMENTS> words; // read them with arguments.h
};

// Events of one CPU that are not in the trace, at the place where they belong.
struct Gap {
    enum class Cause : uint8_t {
        dropped,    // never put in this stream: overwritten, or taken by another output
        damage,     // on the way
        late_start, // the capture began after them
    };

    uint32_t cpu;
    uint64_t first_index;
    uint64_t count;
    Cause cause;
};

struct Boot {
    uint32_t number; // in this capture, from 0
    const KernelImage* kernel;
    uint32_t word_bytes;
    uint32_t cpus;
    uint64_t timestamp_hz;
};

struct BootEnd {
    ktr::Ending ending; // none if the capture just stops: later events are then unknown
    bool failed;
};

struct Damage {
    uint64_t line;   // in the input, from 1; 0 in a core
    uint64_t offset; // in the input, after any unpacking
    std::string what;
    bool sums_up = false; // it is no new place, but a likely cause of those before
};

// Whatever takes a trace in: a printer, a filter, an analysis, an export. Each CPU's events and
// gaps come in order. Behind a TimeMerger, all events come in order of time.
class Consumer {
public:
    Consumer() = default;
    Consumer(const Consumer&) = delete;
    Consumer& operator=(const Consumer&) = delete;
    virtual ~Consumer() = default;

    virtual void on_boot(const Boot& /*boot*/) {}
    virtual void on_event(const Event& /*event*/) {}
    virtual void on_gap(const Gap& /*gap*/) {}
    // Once for each generation that the capture has. It may come well ahead of its time.
    virtual void on_switches(const ktr::Switches& /*switches*/) {}
    // Those of the kernel's command line, with ; or a newline between. They may be cut short.
    virtual void on_commands(std::string_view /*text*/) {}
    // No later event of this boot is older than `timestamp`.
    virtual void on_horizon(uint64_t /*timestamp*/) {}
    // Once for each on_boot().
    virtual void on_boot_end(const BootEnd& /*end*/) {}

    // The text between the frames, as it comes: it need not be whole lines.
    virtual void on_console(std::string_view /*text*/) {}
    virtual void on_damage(const Damage& /*damage*/) {}
    // The input has paused: flush.
    virtual void on_idle() {}
    // The input has ended.
    virtual void on_finish() {}

    // After on_finish(): whether this found a fault in the traced code, for the exit status.
    virtual bool has_findings() const { return false; }
    // Whether this read a second capture of its own, and found damage there.
    virtual bool read_other_damage() const { return false; }
};

// A stage in front of another Consumer. It passes on whatever it does not override.
class Relay : public Consumer {
public:
    explicit Relay(Consumer& next) : next_(next) {}

    void on_boot(const Boot& boot) override { next_.on_boot(boot); }
    void on_event(const Event& event) override { next_.on_event(event); }
    void on_gap(const Gap& gap) override { next_.on_gap(gap); }
    void on_switches(const ktr::Switches& switches) override { next_.on_switches(switches); }
    void on_commands(std::string_view text) override { next_.on_commands(text); }
    void on_horizon(uint64_t timestamp) override { next_.on_horizon(timestamp); }
    void on_boot_end(const BootEnd& end) override { next_.on_boot_end(end); }
    void on_console(std::string_view text) override { next_.on_console(text); }
    void on_damage(const Damage& damage) override { next_.on_damage(damage); }
    void on_idle() override { next_.on_idle(); }
    void on_finish() override { next_.on_finish(); }
    bool has_findings() const override { return next_.has_findings(); }

private:
    Consumer& next_;
};

} // namespace trace
