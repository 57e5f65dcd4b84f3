#include "host-tools/trace/resolver.h"

#include <algorithm>

#include "host-tools/trace/elf_file.h"
#include "host-tools/trace/error.h"
#include "ktr/call_site.h"

namespace trace {
namespace {

constexpr uint32_t PATH_CACHE_BITS = 11;

uint32_t path_slot(uint32_t site, uint32_t caller1, uint32_t caller2) {
    constexpr uint32_t GOLDEN = 0x9e3779b1;
    return ((site * GOLDEN + caller1) * GOLDEN + caller2) * GOLDEN >> (32 - PATH_CACHE_BITS);
}

} // namespace

Resolver::Resolver(std::shared_ptr<const KernelImage> kernel)
    : kernel_(std::move(kernel)), path_cache_(size_t{1} << PATH_CACHE_BITS) {
    for (const Site& site : kernel_->sites()) {
        SiteFacts& facts = sites_.emplace_back();
        facts.is_for_programs =
            site.file == "kernel/proc/report.cpp" || site.file == "kernel/check/program_events.cpp";
        for (const Parameter& parameter : site.type->parameters)
            facts.word_count += ktr::words_of(parameter.kind, kernel_->word_bytes());
    }
    find_logging_functions();
}

// KTR_LOG stores its site's address plus its word count, so that constant is in the code of the
// function that logs. Bytes that match by chance only make the test of caller1 less strict.
void Resolver::find_logging_functions() {
    const auto first_site = static_cast<uint32_t>(kernel_->contents().sites_address);
    for (const Function& function : kernel_->contents().functions) {
        const std::string_view code = kernel_->bytes_at(function.address).substr(0, function.size);
        for (size_t at = 0; at + sizeof(uint32_t) <= code.size(); at++) {
            const uint32_t offset = load<uint32_t>(code, at) - first_site;
            if (has_site(offset / ktr::SITE_BYTES, offset % ktr::SITE_BYTES))
                sites_[offset / ktr::SITE_BYTES].functions.push_back(function.address);
        }
    }
}

const Resolver::ReturnAddress* Resolver::verify(uint32_t low_half,
                                                const std::vector<uint64_t>& callees) {
    const uint64_t pc = kernel_->whole_address(low_half);
    // A call may be its function's last instruction, so it is the byte before that counts.
    const Function* function = low_half != 0 ? kernel_->function_at(pc - 1) : nullptr;
    if (function == nullptr)
        return nullptr;
    const std::string_view code = kernel_->bytes_at(function->address);
    const uint64_t offset = pc - function->address;
    if (offset > code.size())
        return nullptr;

    const ktr::CallSite call =
        ktr::call_site_before(reinterpret_cast<const uint8_t*>(code.data()) + offset, offset);
    const auto may_call = [&](uint64_t callee) { return call.may_call(pc, callee); };
    if (!call.is_call() || (!callees.empty() && std::ranges::none_of(callees, may_call)))
        return nullptr;

    const auto [entry, added] = return_addresses_.try_emplace(pc);
    if (added)
        entry->second = {{pc, function->name, function->name + '+' + std::to_string(offset)},
                         function};
    return &entry->second;
}

void Resolver::set_path(Event& event, uint32_t site, uint32_t caller1, uint32_t caller2) {
    Path& path = path_cache_[path_slot(site, caller1, caller2)];
    if (path.site != site || path.pc1 != caller1 || path.pc2 != caller2) {
        // A program calls its C library, and it is the kernel that then logs.
        const bool is_programs = sites_[site].is_for_programs && kernel_->is_in_program(caller1);
        const ReturnAddress* first =
            verify(caller1, is_programs ? std::vector<uint64_t>{} : sites_[site].functions);
        const ReturnAddress* second =
            first != nullptr ? verify(caller2, {first->function->address}) : nullptr;
        path = {site, caller1, caller2, first != nullptr ? &first->caller : nullptr,
                second != nullptr ? &second->caller : nullptr};
    }
    event.site = &kernel_->sites()[site];
    event.caller1 = path.caller1;
    event.caller2 = path.caller2;
}

const Thread* Resolver::thread(const ktr::Label& label) {
    if (label.thread == 0)
        return nullptr;
    const std::string name{label.name, strnlen(label.name, sizeof(label.name))};
    const auto [entry, added] =
        threads_.try_emplace({label.thread, name}, Thread{label.thread, name});
    if (added && threads_.size() > MAX_THREAD_NAMES)
        throw Error("the trace has more than " + std::to_string(MAX_THREAD_NAMES) + " threads");
    return &entry->second;
}

} // namespace trace
