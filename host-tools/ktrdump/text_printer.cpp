// Text rows. A row is first made plain, with one space between cells and none within any but the
// last. For a terminal, such rows are then laid out in batches, so the columns fit what is in them.

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "host-tools/ktrdump/printers.h"
#include "host-tools/trace/escape.h"

namespace ktrdump {
namespace {

// ECMA-48's Select Graphic Rendition.
constexpr std::string_view PLAIN = "\x1b[0m";
constexpr std::string_view BOLD = "\x1b[1m";
constexpr std::string_view DIM = "\x1b[2m";
constexpr std::string_view RED = "\x1b[31m";
constexpr std::string_view GREEN = "\x1b[32m";
constexpr std::string_view MAGENTA = "\x1b[35m";
constexpr std::string_view CYAN = "\x1b[36m";

constexpr size_t BATCH_ROWS = 1000;

std::string one_field(std::string_view text) {
    std::string field;
    for (const char c : trace::terminal_text(text))
        field += c == ' ' ? std::string{"\\x20"} : std::string{c};
    return field.empty() ? "-" : field;
}

bool wants_colour(const Options& options, const trace::Output& output) {
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    const bool able = output.is_terminal() && (refusal == nullptr || *refusal == '\0') &&
                      (terminal == nullptr || std::string_view{terminal} != "dumb");
    return options.colour == Colour::always || (options.colour == Colour::automatic && able);
}

class Layout {
public:
    Layout(const Options& options, bool aligned, bool coloured)
        : header_due_(!options.quiet), aligned_(aligned), coloured_(coloured) {
        const Columns& shown = options.columns;
        add_column(true, {"index", DIM, true});
        add_column(shown.cpu, {"cpu", MAGENTA, false});
        add_column(shown.timestamp, {"timestamp", DIM, options.relative});
        add_column(shown.callers, {"caller2", CYAN, false});
        add_column(shown.callers, {"caller1", GREEN, false});
        add_column(shown.id, {"ID", BOLD, false});
        add_column(shown.file, {"file and line", DIM, false});
        add_column(shown.trace, {"trace", "", false});
    }

    void add_row(std::string_view plain) {
        Line& line = lines_.emplace_back();
        for (Column& column : columns_) {
            const size_t end = &column == &columns_.back() ? plain.size() : plain.find(' ');
            line.cells.emplace_back(plain.substr(0, end));
            plain.remove_prefix(std::min(plain.size(), line.cells.back().size() + 1));
            column.width = std::max(column.width, line.cells.back().size());
        }
    }

    void add_note(std::string text, std::string_view colour) {
        lines_.push_back({{std::move(text)}, colour});
    }

    size_t waiting() const { return lines_.size(); }

    void write_header(std::string& out) {
        if (!std::exchange(header_due_, false))
            return;
        std::vector<std::string> titles;
        for (const Column& column : columns_)
            titles.emplace_back(column.title);
        write_cells(out, titles, BOLD);
    }

    void write_waiting(std::string& out) {
        if (!lines_.empty())
            write_header(out);
        for (const Line& line : lines_) {
            if (line.note_colour.empty()) {
                write_cells(out, line.cells, "");
            } else {
                write_coloured(out, line.cells[0], line.note_colour);
                out += '\n';
            }
        }
        lines_.clear();
    }

private:
    struct Column {
        std::string_view title;
        std::string_view colour;
        bool to_the_right;
        size_t width = title.size();
    };
    struct Line {
        std::vector<std::string> cells;
        std::string_view note_colour; // if it has one, the line is a note and has one cell
    };

    void add_column(bool shown, const Column& column) {
        if (shown)
            columns_.push_back(column);
    }

    void write_coloured(std::string& out, std::string_view text, std::string_view colour) const {
        if (coloured_ && !colour.empty())
            out.append(colour).append(text).append(PLAIN);
        else
            out += text;
    }

    void write_cells(std::string& out, const std::vector<std::string>& cells,
                     std::string_view colour) const {
        for (size_t i = 0; i < cells.size(); i++) {
            const Column& column = columns_[i];
            const bool last = i + 1 == cells.size();
            const size_t padding = aligned_ ? column.width - cells[i].size() : 0;
            out.append(column.to_the_right ? padding : 0, ' ');
            write_coloured(out, cells[i], colour.empty() ? column.colour : colour);
            out.append(column.to_the_right || last ? 0 : padding, ' ');
            out += last ? '\n' : ' ';
        }
    }

    std::vector<Column> columns_;
    std::vector<Line> lines_;
    bool header_due_;
    bool aligned_;
    bool coloured_;
};

class TextPrinter : public Printer {
public:
    explicit TextPrinter(const PrinterContext& context)
        : Printer(context), aligned_(is_aligned(options_, output_)),
          coloured_(wants_colour(options_, output_)), layout_(options_, aligned_, coloured_) {}

    void on_boot(const trace::Boot& boot) override {
        Printer::on_boot(boot);
        if (!aligned_)
            layout_.write_header(output_.buffer());
        else if (boot.number != 0)
            layout_.add_note("# boot " + std::to_string(boot.number + 1), RED);
    }

    void on_event(const trace::Event& event) override {
        if (!aligned_ && !coloured_ && !options_.inlines) {
            append_row(output_.buffer(), event);
            output_.buffer() += '\n';
        } else {
            lay_out(event);
        }
        output_.flush_if_full();
    }

    void on_gap(const trace::Gap& gap) override {
        if (aligned_)
            layout_.add_note("# " + gap_text(gap), RED);
        if (layout_.waiting() >= BATCH_ROWS)
            write_batch();
    }

    void on_idle() override { write_batch(); }
    void on_boot_end(const trace::BootEnd& /*end*/) override { write_batch(); }

private:
    void write_batch() {
        layout_.write_waiting(output_.buffer());
        output_.flush_if_full();
    }

    void lay_out(const trace::Event& event) {
        std::string row;
        append_row(row, event);
        layout_.add_row(row);
        for (const auto& [title, caller] : {std::pair{"    caller1: ", event.caller1},
                                            std::pair{"    caller2: ", event.caller2}}) {
            if (options_.inlines && caller != nullptr)
                layout_.add_note(title + trace::terminal_text(cells_.source_text(*caller)), DIM);
        }
        if (layout_.waiting() >= BATCH_ROWS)
            write_batch();
    }

    void append_row(std::string& out, const trace::Event& event) {
        const Columns& shown = options_.columns;
        append_numbers(out, event);
        if (options_.relative)
            cells_.append_interval(out += ' ', event);
        if (shown.callers) {
            out += caller_cell(event.caller2);
            out += caller_cell(event.caller1);
        }
        out += last_cells(event);
    }

    // The ID, the file and the trace text. Most events repeat a recent one's site and arguments.
    const std::string& last_cells(const trace::Event& event) {
        if (!options_.columns.trace)
            return site_cells(*event.site);
        constexpr uint64_t GOLDEN = 0x9e3779b97f4a7c15;
        uint64_t hash = event.site->number;
        for (size_t i = 0; i < HASHED_WORDS; i++)
            hash = (hash + event.words[i]) * GOLDEN;
        RecentCells& recent = recent_cells_[hash >> (64 - RECENT_BITS)];
        if (recent.site != event.site || recent.words != event.words || options_.names) {
            recent.site = event.site;
            recent.words = event.words;
            recent.text = site_cells(*event.site);
            append_trace(recent.text += ' ', event);
        }
        return recent.text;
    }

    // One append costs less than five.
    void append_numbers(std::string& out, const trace::Event& event) const {
        constexpr size_t MOST_DIGITS = 20;
        char text[3 * (MOST_DIGITS + 1)];
        char* end = text;
        const auto put = [&end](uint64_t number) {
            end = std::to_chars(end, end + MOST_DIGITS, number).ptr;
            *end++ = ' ';
        };
        put(event.index);
        if (options_.columns.cpu)
            put(event.cpu);
        if (options_.columns.timestamp && !options_.relative)
            put(event.timestamp);
        out.append(text, static_cast<size_t>(end - text) - 1);
    }

    const std::string& caller_cell(const trace::Caller* caller) {
        return callers_.get(caller, [&] {
            return ' ' + one_field(caller != nullptr ? cells_.caller(*caller) : "");
        });
    }

    const std::string& site_cells(const trace::Site& site) {
        return sites_.get(&site, [&] {
            const std::string place = site.file + ':' + std::to_string(site.line);
            return (options_.columns.id ? ' ' + one_field(site.type->name) : "") +
                   (options_.columns.file ? ' ' + one_field(place) : "");
        });
    }

    void append_trace(std::string& out, const trace::Event& event) {
        const size_t start = out.size();
        cells_.append_trace(out, event);
        trace::escape_for_terminal(out, start);
    }

    struct RecentCells {
        const trace::Site* site = nullptr;
        decltype(trace::Event::words) words{};
        std::string text;
    };
    static constexpr unsigned RECENT_BITS = 12;
    static constexpr size_t HASHED_WORDS = 4;

    bool aligned_;
    bool coloured_;
    Layout layout_;
    std::vector<RecentCells> recent_cells_{size_t{1} << RECENT_BITS};
    TextCache<trace::Caller> callers_;
    TextCache<trace::Site> sites_;
};

} // namespace

bool is_aligned(const Options& options, const trace::Output& output) {
    return options.aligned || output.is_terminal();
}

std::unique_ptr<trace::Consumer> make_text_printer(const PrinterContext& context) {
    return std::make_unique<TextPrinter>(context);
}

} // namespace ktrdump
