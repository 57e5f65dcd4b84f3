// Gives an event's numbers their meaning: its site, its thread, and those of its callers that pass
// the test in ktr/call_site.h. All that it hands out lives as long as it does.
#pragma once

#include <map>
#include <unordered_map>

#include "host-tools/trace/kernel_image.h"

namespace trace {

class Resolver {
public:
    static constexpr size_t MAX_THREAD_NAMES = 250'000;

    explicit Resolver(std::shared_ptr<const KernelImage> kernel);

    const KernelImage& kernel() const { return *kernel_; }

    // False if the kernel has no such site, or if it logs another number of words.
    bool has_site(uint32_t site, size_t word_count) const {
        return site < sites_.size() && sites_[site].word_count == word_count;
    }

    // Sets the event's site and callers. A caller is the low half of its address, or 0.
    void set_path(Event& event, uint32_t site, uint32_t caller1, uint32_t caller2);

    // Null for an unknown thread. Throws an Error past MAX_THREAD_NAMES.
    const Thread* thread(const ktr::Label& label);

private:
    struct SiteFacts {
        size_t word_count = 0;
        bool is_for_programs = false;
        std::vector<uint64_t> functions; // those that may log it; empty if that is not known
    };
    struct ReturnAddress {
        Caller caller;
        const Function* function;
    };
    struct Path {
        uint32_t site = UINT32_MAX;
        uint32_t pc1 = 0;
        uint32_t pc2 = 0;
        const Caller* caller1 = nullptr;
        const Caller* caller2 = nullptr;
    };

    void find_logging_functions();
    const ReturnAddress* verify(uint32_t low_half, const std::vector<uint64_t>& callees);

    std::shared_ptr<const KernelImage> kernel_;
    std::vector<SiteFacts> sites_;
    std::vector<Path> path_cache_;
    std::unordered_map<uint64_t, ReturnAddress> return_addresses_;
    std::map<std::pair<uint32_t, std::string>, Thread> threads_;
};

} // namespace trace
