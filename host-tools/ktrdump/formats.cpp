#include "host-tools/ktrdump/formats.h"

#include "host-tools/ktrdump/filter.h"
#include "host-tools/ktrdump/printers.h"
#include "host-tools/timeline/page.h"

namespace ktrdump {
namespace {

using MakePicture =
    std::function<std::unique_ptr<trace::Consumer>(trace::Output&, exports::Wanted)>;

struct PictureHolder {
    std::unique_ptr<trace::Consumer> picture;
};

// Passes everything on, and tells the picture which events to show. The picture is in a base class
// so that it is made before the Filter that refers to it.
class FilteredPicture final : private PictureHolder, public Filter {
public:
    FilteredPicture(const MakePicture& make, const PrinterContext& context)
        : PictureHolder{make(context.output, [this](const auto& event) { return wants(event); })},
          Filter(context.options.filters, *picture) {}

    void on_event(const trace::Event& event) override { picture->on_event(event); }
    void on_gap(const trace::Gap& gap) override { picture->on_gap(gap); }
};

std::unique_ptr<trace::Consumer> filtered(const MakePicture& make, const PrinterContext& context) {
    if (context.options.filters.any())
        return std::make_unique<FilteredPicture>(make, context);
    return make(context.output, {});
}

template <auto MAKE>
std::unique_ptr<trace::Consumer> make_picture(const PrinterContext& context) {
    return filtered(MAKE, context);
}

std::unique_ptr<trace::Consumer> make_ctf(const PrinterContext& context) {
    return exports::make_ctf(context.options.output);
}

constexpr Format FORMATS[] = {
    {"text", Format::Shape::rows, true, make_text_printer},
    {"json", Format::Shape::rows, true, make_json_printer},
    {"csv", Format::Shape::rows, true, make_csv_printer},
    {"schedgraph", Format::Shape::picture, true, make_picture<exports::make_schedgraph>},
    {"perfetto", Format::Shape::picture, false, make_picture<exports::make_perfetto>},
    {"ctf", Format::Shape::folder, true, make_ctf},
    {"html", Format::Shape::picture, false, make_picture<timeline::make_page>},
};

} // namespace

std::span<const Format> formats() {
    return FORMATS;
}

} // namespace ktrdump
