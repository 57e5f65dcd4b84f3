// While one of these lives, its signals only set its flag. A second one has its usual effect, so a
// program that is too stuck to look at the flag can still be ended.
#pragma once

#include <atomic>
#include <csignal>
#include <initializer_list>
#include <map>

namespace darter {

class SignalFlag {
public:
    SignalFlag() = default;
    SignalFlag(std::initializer_list<int> numbers);
    ~SignalFlag();
    SignalFlag(const SignalFlag&) = delete;
    SignalFlag& operator=(const SignalFlag&) = delete;

    std::atomic<bool>& flag() const { return flag_; }
    // The signal that came last, or 0. Raising it again ends the program as its sender expects.
    int caught() const { return caught_; }

private:
    mutable std::atomic<bool> flag_ = false;
    std::atomic<int> caught_ = 0;
    std::map<int, struct sigaction> before_;
};

} // namespace darter
