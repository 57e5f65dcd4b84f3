#include "host-tools/trace/places.h"

#include <fmt/core.h>
#include <sstream>

#include "host-tools/trace/arguments.h"

namespace trace {
namespace {

using Area = ktr::Place::Area;

// A red zone is at most a quarter of a large variable, and otherwise less than this.
constexpr int64_t NEAR_BYTES = 288;
// From the start of one checked global to that of the next.
constexpr uint64_t SMALLEST_SPACING = 32;

bool is_near(int64_t offset, uint64_t size) {
    const auto room = static_cast<int64_t>(size + size / 4);
    return offset > -NEAR_BYTES && offset < room + NEAR_BYTES;
}

PlaceName part_of(std::string whole, int64_t offset, uint64_t size, uint64_t bytes) {
    const auto end = static_cast<int64_t>(size);
    std::string text;
    if (offset < 0)
        text = fmt::format("{} before {}", bytes_text(-offset), whole);
    else if (size != 0 && offset == end)
        text = "just past the end of " + whole;
    else if (size != 0 && offset > end)
        text = fmt::format("{} past the end of {}", bytes_text(offset - end), whole);
    else if (offset != 0)
        text = fmt::format("{} into {}", bytes_text(offset), whole);
    else
        text = bytes == size ? whole : "the start of " + whole;
    return {text, std::move(whole), offset, size};
}

// The compiler lists a frame's variables as "COUNT", then "OFFSET SIZE LENGTH NAME[:LINE]" for
// each.
PlaceName in_frame(std::string_view list, ktr::Place place) {
    std::istringstream fields{std::string{list}};
    PlaceName nearest{"a variable on a stack", "a variable on a stack"};
    int64_t least_distance = INT64_MAX;
    int64_t start = 0;
    int64_t size = 0;
    size_t length = 0;
    fields >> length;
    while (fields >> start >> size >> length && length < list.size()) {
        std::string name(length, ' ');
        fields.ignore().read(name.data(), static_cast<std::streamsize>(length));
        // The compiler's own have names such as "agg.tmp". It adds ".addr" to a parameter's.
        const bool is_temporary = name.find(".tmp") != std::string::npos;
        name = is_temporary ? "" : name.substr(0, name.find_first_of(":."));
        const int64_t offset = place.offset - start;
        const int64_t distance = offset < 0 ? -offset : std::max<int64_t>(offset - size + 1, 0);
        if (distance < least_distance && is_near(offset, size)) {
            least_distance = distance;
            nearest = part_of(name.empty() ? "a temporary" : "the local " + name, offset, size,
                              place.bytes);
        }
    }
    return nearest;
}

PlaceName in_image(const KernelImage& kernel, uint64_t address, uint64_t bytes) {
    std::optional<Variable> variable = kernel.variable_at(address, bytes);
    // An address between two variables is put down to the nearer.
    const uint64_t past = variable ? address - variable->address - variable->size : 0;
    if (variable && address - variable->address >= variable->size) {
        const auto above = kernel.variable_at(address + std::min(past, SMALLEST_SPACING - 1), 1);
        variable = above ? above : variable;
    }
    const auto offset = static_cast<int64_t>(variable ? address - variable->address : 0);
    if (!variable || !is_near(offset, variable->size))
        return {address_text(address), address_text(address)};
    if (address - variable->address < variable->size)
        return {variable->path, variable->name, offset, variable->size};
    return part_of(variable->name.empty() ? "a string literal" : variable->name, offset,
                   variable->size, bytes);
}

} // namespace

std::string bytes_text(uint64_t count) {
    return fmt::format("{} byte{}", count, count == 1 ? "" : "s");
}

PlaceName name_place(const KernelImage& kernel, uint64_t address, ktr::Place place) {
    const std::string name{kernel.string_at(kernel.whole_address(place.name)).value_or("")};
    if (place.area == Area::item && kernel.is_users(address))
        return place.offset != ktr::Place::TOO_FAR
                   ? part_of(HEAP_BLOCK, place.offset, 0, place.bytes)
                   : PlaceName{"the heap", "the heap"};
    switch (place.area) {
    case Area::item:
        return part_of("an item of the zone " + name, place.offset, 0, place.bytes);
    case Area::page:
        return part_of(name.empty() ? "a page" : "a page of the zone " + name, place.offset, 0,
                       place.bytes);
    case Area::stack:
        return in_frame(name, place);
    default:
        return in_image(kernel, address, place.bytes);
    }
}

std::string element_at(const KernelImage& kernel, uint64_t address) {
    const auto variable = kernel.variable_at(address, 1);
    if (!variable || address - variable->address >= variable->size)
        return "";
    const size_t bracket = variable->path.rfind(']');
    return bracket != std::string::npos ? variable->path.substr(0, bracket + 1) : variable->name;
}

} // namespace trace
