#include "host-tools/darter/system/signal_flag.h"

namespace darter {
namespace {

std::atomic<SignalFlag*> owners[NSIG];

} // namespace

SignalFlag::SignalFlag(std::initializer_list<int> numbers) {
    struct sigaction action {};
    action.sa_handler = [](int number) {
        SignalFlag& owner = *owners[number];
        owner.caught_ = number;
        owner.flag_ = true;
    };
    action.sa_flags = SA_RESTART | SA_RESETHAND;
    for (const int number : numbers) {
        owners[number] = this;
        sigaction(number, nullptr, &before_[number]);
        // A script's background jobs start with the keyboard's signals ignored, and should stay so.
        if (before_[number].sa_handler != SIG_IGN)
            sigaction(number, &action, nullptr);
    }
}

SignalFlag::~SignalFlag() {
    for (const auto& [number, action] : before_)
        sigaction(number, &action, nullptr);
}

} // namespace darter
