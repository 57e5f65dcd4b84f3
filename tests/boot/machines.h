// The parts from which the hardware tests put their PCs together, as arguments for QEMU.
#pragma once

#include "tests/support/boot.h"
#include "tests/support/qemu.h"

namespace machines {

using support::Arguments;

// The firmware's variables are a throwaway copy.
inline Arguments uefi(const std::string& code, const std::string& variables) {
    const std::string flash = "if=pflash,format=raw,file=/usr/share/OVMF/";
    return {"-drive", flash + code + ",readonly=on", "-drive", flash + variables + ",snapshot=on"};
}

inline Arguments uefi64() {
    return uefi("OVMF_CODE_4M.fd", "OVMF_VARS_4M.fd");
}

// Debian's only 32-bit build needs q35 with SMM. It has no keys enrolled, so Secure Boot is off.
inline Arguments uefi32() {
    return support::operator+(uefi("OVMF32_CODE_4M.secboot.fd", "OVMF32_VARS_4M.fd"),
                              {"-machine", "q35,smm=on", "-global", "ICH9-LPC.disable_s3=1",
                               "-global", "driver=cfi.pflash01,property=secure,value=on"});
}

// Boots with no menu. `settings` are the options of `darter image`.
inline std::string image_with(const support::TemporaryFolder& folder, const Arguments& settings) {
    std::string path = folder / "darter.img";
    const auto made = support::run_darter(support::operator+({"image", "-o", path}, settings));
    EXPECT_EQ(made.status, 0) << made;
    return path;
}

// Overwrites the start of a function of the x86_64 kernel, in an image.
inline void overwrite_function(const std::string& image, const std::string& symbol,
                               const std::string& code) {
    const std::string kernel = support::kernel_path("x86_64");
    const std::string listing =
        support::run({"x86_64-linux-gnu-objdump", "-F", "--disassemble=" + symbol, kernel}).out;
    const size_t offset = std::stoul(listing.substr(listing.find("Offset: ") + 8), nullptr, 16);
    std::string bytes = support::read_file(image);
    const size_t place = bytes.find(support::read_file(kernel).substr(offset, 256));
    support::write_file(image, bytes.replace(place, code.size(), code));
}

// A stick whose every request of that kind ("flush_to_disk", "write_aio") fails.
inline Arguments failing_stick(const std::string& image, const std::string& request) {
    const std::string rule = "file.inject-error.0.";
    const std::string type = request == "write_aio" ? "write" : "flush";
    return {"-drive",
            "if=none,id=stick,driver=raw,file.driver=blkdebug,file.image.filename=" +
                darter::qemu_quoted(image) + "," + rule + "event=" + request + "," + rule +
                "iotype=" + type + "," + rule + "errno=5",
            "-device",
            "qemu-xhci,id=xhci",
            "-device",
            "usb-storage,bus=xhci.0,drive=stick,bootindex=0"};
}

// What ktrdump makes of the bytes from a serial port.
inline support::Trace decode(const std::string& arch, const std::string& capture) {
    return support::parse_trace(support::run_ktrdump(
        {"-N", support::kernel_path(arch), "--format", "json", "-"}, {.input = capture}));
}

// `run pmap 4` frees four mappings, each under the zone's token.
inline void expect_pmap_trace(const std::string& arch, const std::string& capture) {
    const support::Trace trace = decode(arch, capture);
    EXPECT_EQ(trace.status, 0) << trace;
    size_t found = 0;
    for (const support::Row& row : trace.named("tokens_get")) {
        if (row.caller1.starts_with("zfree+") && row.caller2.starts_with("pmap_remove_pages+"))
            found++;
    }
    EXPECT_GE(found, 4U) << trace;
}

} // namespace machines
