// Reads one schedule straight from the guest's memory, and applies every check to it. The serial
// port would take longer to carry its events than the guest takes to run it.
#pragma once

#include "host-tools/analysis/report.h"
#include "host-tools/explore/footprints.h"
#include "host-tools/trace/resolver.h"

namespace exploration {

class Judge {
public:
    // `memory` is the guest's, from physical address 0. Call it while the guest is at its start.
    Judge(std::shared_ptr<const trace::KernelImage> kernel, std::span<const char> memory);

    // False if the rings could not hold the run, or the guest has overwritten what describes it.
    [[nodiscard]] bool read(const Mailbox& mailbox);

    // Of the run that was read last.
    const Execution& execution() const { return execution_; }
    const std::vector<analysis::Finding>& findings() const { return findings_; }
    const std::vector<std::string>& remarks() const { return remarks_; }
    // How many steps it takes to get to a finding.
    size_t steps_to(const analysis::Finding& finding) const;

private:
    template <typename Word>
    class Reader;

    trace::Resolver resolver_;
    std::span<const char> memory_;
    std::vector<uint32_t> first_events_; // how many each CPU had logged at the start

    Footprints footprints_;
    Execution execution_;
    std::vector<uint64_t> step_times_; // of each step's first event
    std::vector<analysis::Finding> findings_;
    std::vector<std::string> remarks_;
};

} // namespace exploration
