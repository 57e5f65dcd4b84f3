#include "host-tools/ktrdump/watch/recording.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace ktrdump::watch {
namespace {

constexpr uint64_t PIECE_BYTES = 32 << 10;
constexpr const char* RECORDING = "the recording of the capture";

darter::Descriptor nameless_file() {
    std::string path = std::filesystem::temp_directory_path() / "darter-watch-XXXXXX";
    darter::Descriptor file{mkostemp(path.data(), O_CLOEXEC)};
    if (!file.is_open())
        darter::throw_errno("cannot make " + path);
    unlink(path.c_str());
    return file;
}

} // namespace

Recording::Recording(const std::string& path)
    : is_own_(path.empty()), file_(is_own_ ? nameless_file() : darter::open_file(path, O_RDONLY)) {}

void Recording::append(std::string_view bytes) {
    darter::write_all(file_.get(), bytes, RECORDING);
}

std::string Recording::next() {
    std::string bytes = darter::read_at(file_.get(), position_, PIECE_BYTES, RECORDING);
    position_ += bytes.size();
    if (!is_whole() && !bytes.empty())
        fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, MOST_KEPT_BYTES,
                  static_cast<off_t>(position_ - MOST_KEPT_BYTES));
    return bytes;
}

void Recording::for_each_piece(const std::function<void(std::string_view)>& take) const {
    const uint64_t end = is_whole() ? position_ : MOST_KEPT_BYTES;
    for (uint64_t at = 0; at < end; at += PIECE_BYTES) {
        std::string piece =
            darter::read_at(file_.get(), at, std::min(PIECE_BYTES, end - at), RECORDING);
        // The kernel may be in the middle of a frame, half of which would read as damage.
        if (is_own_ && at + 2 * PIECE_BYTES >= end) {
            piece +=
                darter::read_at(file_.get(), at + piece.size(), end - at - piece.size(), RECORDING);
            return take(piece.substr(0, piece.rfind('\n') + 1));
        }
        take(piece);
    }
}

} // namespace ktrdump::watch
