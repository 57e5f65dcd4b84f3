#include "host-tools/trace/arguments.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "host-tools/trace/places.h"

namespace trace {
namespace {

using ktr::Kind;

template <int Base>
void append_number(std::string& out, uint64_t value) {
    char digits[20];
    const char* end = std::to_chars(std::begin(digits), std::end(digits), value, Base).ptr;
    out.append(digits, static_cast<size_t>(end - digits));
}

// Widens what has been appended since `start`.
void pad(std::string& out, size_t start, const ktr::Conversion& conversion, bool numeric) {
    const size_t missing = conversion.width - (out.size() - start);
    if (conversion.left_aligned) {
        out.append(missing, ' ');
    } else if (conversion.zero_padded && numeric) {
        const std::string_view number = std::string_view{out}.substr(start);
        const size_t prefix = number.starts_with("0x") ? 2 : number.starts_with('-') ? 1 : 0;
        out.insert(start + prefix, missing, '0');
    } else {
        out.insert(start, missing, ' ');
    }
}

} // namespace

bool Argument::is_signed() const {
    return parameter_->kind == Kind::signed_word || parameter_->kind == Kind::signed_64;
}

bool Argument::is_integer() const {
    return is_signed() || parameter_->kind == Kind::unsigned_word ||
           parameter_->kind == Kind::unsigned_64;
}

bool Argument::is_text() const {
    return parameter_->kind == Kind::literal || parameter_->kind == Kind::text ||
           parameter_->kind == Kind::place;
}

uint64_t Argument::integer() const {
    if (event_->site->type->kernel->word_bytes() == sizeof(uint64_t))
        return word(0);
    if (ktr::words_of(parameter_->kind, sizeof(uint32_t)) == 2)
        return word(1) << 32 | word(0);
    return is_signed() ? static_cast<uint64_t>(static_cast<int32_t>(word(0))) : word(0);
}

std::string Argument::text() const {
    std::string out;
    if (is_text())
        append_text(out);
    return out;
}

std::string_view Argument::name() const {
    if (parameter_->kind != Kind::named)
        return {};
    return event_->site->type->kernel->name_at(word(1));
}

ktr::Place Argument::place() const {
    return std::bit_cast<ktr::Place>(integer());
}

uint32_t Argument::thread_id() const {
    if (parameter_->kind == Kind::current_thread && event_->thread != nullptr)
        return event_->thread->id;
    return parameter_->kind == Kind::other_thread ? static_cast<uint32_t>(word(1)) : 0;
}

void Argument::append_text(std::string& out) const {
    const KernelImage& kernel = *event_->site->type->kernel;
    if (parameter_->kind == Kind::text) {
        for (size_t i = 0; i < ktr::TEXT_BYTES; i++) {
            const auto byte =
                static_cast<char>(word(i / kernel.word_bytes()) >> i % kernel.word_bytes() * 8);
            if (byte == '\0')
                break;
            out += byte;
        }
    } else if (parameter_->kind == Kind::place) {
        out += name_place(kernel, event_->words[parameter_->first_word - 1], place()).text;
    } else if (const auto literal = kernel.string_at(address())) {
        out += *literal;
    } else {
        out += '<' + address_text(address()) + '>';
    }
}

void Argument::append_integer(std::string& out) const {
    const char letter = parameter_->conversion.letter;
    if (letter == 'c') {
        out += static_cast<char>(integer());
    } else if (letter == 'x' || letter == 'X') {
        out += parameter_->conversion.prefixed ? "0x" : "";
        const size_t start = out.size();
        append_number<16>(out, parameter_->kind == Kind::signed_word ? word(0) : integer());
        for (size_t i = start; letter == 'X' && i < out.size(); i++)
            out[i] = static_cast<char>(std::toupper(out[i]));
    } else if (is_signed() && static_cast<int64_t>(integer()) < 0) {
        out += '-';
        append_decimal(out, 0 - integer());
    } else {
        append_decimal(out, integer());
    }
}

void Argument::append_to(std::string& out) const {
    const size_t start = out.size();
    if (is_integer())
        append_integer(out);
    else if (is_text())
        append_text(out);
    else
        append_address(out, address());
    if (out.size() - start < parameter_->conversion.width)
        pad(out, start, parameter_->conversion, !is_text());
}

const Parameter* find_parameter(const EventType& type, std::string_view label) {
    const auto found = std::ranges::find(type.parameters, label, &Parameter::label);
    return found != type.parameters.end() ? &*found : nullptr;
}

std::optional<Argument> find_argument(const Event& event, std::string_view label) {
    if (const Parameter* parameter = find_parameter(*event.site->type, label))
        return Argument{event, *parameter};
    return std::nullopt;
}

void append_trace(std::string& out, const Event& event) {
    for (const Parameter& parameter : event.site->type->parameters) {
        out += parameter.before;
        Argument{event, parameter}.append_to(out);
    }
    if (!event.site->type->after.empty())
        out += event.site->type->after;
}

std::string trace_text(const Event& event) {
    std::string out;
    append_trace(out, event);
    return out;
}

void append_decimal(std::string& out, uint64_t value) {
    append_number<10>(out, value);
}

void append_address(std::string& out, uint64_t address) {
    char text[2 + 16] = {'0', 'x'};
    const char* end = std::to_chars(text + 2, std::end(text), address, 16).ptr;
    out.append(text, static_cast<size_t>(end - text));
}

std::string address_text(uint64_t address) {
    std::string out;
    append_address(out, address);
    return out;
}

} // namespace trace
