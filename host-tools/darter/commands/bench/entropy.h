// How few bytes could carry a capture's events. docs/performance.md explains the estimate.
#pragma once

#include <string>

namespace darter::bench {

// In bytes an event, without the frames' envelopes or the console's text.
struct Entropy {
    double times = 0;
    double paths = 0; // sites, callers and threads
    double arguments = 0;
};

Entropy estimate_entropy(const std::string& capture, const std::string& kernel);

} // namespace darter::bench
