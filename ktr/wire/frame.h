// The envelope of every frame:    ~{ version type boot sequence body crc } CR LF
// The marks are not digits, so a reader finds the next frame whatever came before it.
#pragma once

#include "ktr/wire/digits.h"

namespace ktr {

constexpr char MARK = '~';
constexpr char FRAME_OPEN = '{';
constexpr char FRAME_CLOSE = '}';
// After MARK: a crash cut the frame before this short, or the next frame repeats it.
constexpr char FRAME_RETRY = '|';
// The console puts this after a MARK of its own that would look like one of the above.
constexpr char MARK_BREAKER = '\\';

constexpr char WIRE_VERSION = '1';
constexpr size_t MAX_FRAME_BYTES = 2800;

constexpr size_t BOOT_DIGITS = 4;
constexpr uint32_t BOOT_TAGS = DIGITS * DIGITS * DIGITS * DIGITS;
constexpr size_t CRC_DIGITS = 5;

enum class FrameType : char {
    status = 'H',
    switches = 'S',
    commands = 'C',
    events32 = 'e',
    events64 = 'E'
};

struct FrameHead {
    FrameType type;
    uint32_t boot;     // tells one boot from another
    uint64_t sequence; // counts a stream's frames, from 0
};

// CRC-32 as in zlib and Ethernet.
struct CrcTable {
    uint32_t entries[256] = {};

    constexpr CrcTable() {
        constexpr uint32_t POLYNOMIAL = 0xedb88320;
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = byte;
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ ((crc & 1) != 0 ? POLYNOMIAL : 0);
            entries[byte] = crc;
        }
    }
};
inline constexpr CrcTable CRC_TABLE;

// `so_far` is the CRC of any bytes that came before these.
inline uint32_t crc32(const char* begin, const char* end, uint32_t so_far = 0) {
    uint32_t crc = ~so_far;
#pragma unroll 8 // the drain runs this over every byte that it sends
    for (const char* at = begin; at != end; at++)
        crc = crc >> 8 ^ CRC_TABLE.entries[(crc ^ static_cast<uint8_t>(*at)) & 0xff];
    return ~crc;
}

// `frame` has room for MAX_FRAME_BYTES. Write the body to the result.
inline DigitWriter open_frame(char* frame, const FrameHead& head) {
    DigitWriter out{frame};
    *out.at++ = MARK;
    *out.at++ = FRAME_OPEN;
    *out.at++ = WIRE_VERSION;
    *out.at++ = static_cast<char>(head.type);
    out.fixed(head.boot, BOOT_DIGITS);
    out.number(head.sequence);
    return out;
}

// Returns the length of the whole frame.
inline size_t close_frame(const char* frame, DigitWriter out) {
    out.fixed(crc32(frame + 2, out.at), CRC_DIGITS);
    *out.at++ = FRAME_CLOSE;
    *out.at++ = '\r';
    *out.at++ = '\n';
    return static_cast<size_t>(out.at - frame);
}

struct ParsedFrame {
    enum class Verdict : uint8_t { good, damaged, other_version };

    Verdict verdict = Verdict::damaged;
    FrameHead head{};
    DigitReader body;
};

// [begin, end) is what stands between "~{" and "}".
inline ParsedFrame parse_frame(const char* begin, const char* end) {
    constexpr ptrdiff_t SHORTEST = 2 + BOOT_DIGITS + 1 + CRC_DIGITS;
    bool all_digits = true;
    for (const char* at = begin; at != end; at++)
        all_digits &= is_digit(*at);
    if (!all_digits || end - begin < SHORTEST)
        return {};

    const char* body_end = end - CRC_DIGITS;
    if (DigitReader{body_end, end}.fixed(CRC_DIGITS) != crc32(begin, body_end))
        return {};
    if (begin[0] != WIRE_VERSION)
        return {.verdict = ParsedFrame::Verdict::other_version, .head = {}, .body = {}};

    DigitReader in{begin + 2, body_end};
    const auto boot = static_cast<uint32_t>(in.fixed(BOOT_DIGITS));
    const FrameHead head{static_cast<FrameType>(begin[1]), boot, in.number()};
    return {in.ok() ? ParsedFrame::Verdict::good : ParsedFrame::Verdict::damaged, head, in};
}

} // namespace ktr
