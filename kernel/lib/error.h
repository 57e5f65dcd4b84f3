// Why an operation failed. A function that can fail returns an Error, or a Result if it also has a
// value to give. TRY() passes a failure on to the caller:
//
//     TRY(vfs_mkdir("/notes"));
//     File* file = TRY(vfs_open("/notes/today", OpenMode::read));
#pragma once

#include <stdint.h>

// clang-format off
enum class [[nodiscard]] Error : uint8_t {
    none,
    not_found,
    exists,
    not_directory,
    is_directory,
    not_empty,
    bad_name,
    name_too_long,
    busy,
    read_only,
    no_space,
    too_large,
    no_memory,
    no_device,
    io,
    damaged,
    not_supported,
    invalid,
    bad_descriptor,
    bad_address,
    bad_executable,
    too_many_files,
    too_many_processes,
    no_process,
    no_child,
    broken_pipe,
    interrupted,
    timed_out,
};
// clang-format on

constexpr const char* error_text(Error error) {
    switch (error) {
    // clang-format off
    case Error::none:               return "no error";
    case Error::not_found:          return "no such file or directory";
    case Error::exists:             return "it exists already";
    case Error::not_directory:      return "not a directory";
    case Error::is_directory:       return "it is a directory";
    case Error::not_empty:          return "the directory is not empty";
    case Error::bad_name:           return "that name is not allowed";
    case Error::name_too_long:      return "the name is too long";
    case Error::busy:               return "it is in use";
    case Error::read_only:          return "it is read-only";
    case Error::no_space:           return "no space is left";
    case Error::too_large:          return "too large";
    case Error::no_memory:          return "out of memory";
    case Error::no_device:          return "the device is not there";
    case Error::io:                 return "the device failed";
    case Error::damaged:            return "the file system is damaged";
    case Error::not_supported:      return "not supported";
    case Error::invalid:            return "invalid argument";
    case Error::bad_descriptor:     return "the file is not open for that";
    case Error::bad_address:        return "bad address";
    case Error::bad_executable:     return "not a program for this machine";
    case Error::too_many_files:     return "too many open files";
    case Error::too_many_processes: return "too many processes";
    case Error::no_process:         return "no such process";
    case Error::no_child:           return "no child to wait for";
    case Error::broken_pipe:        return "nobody reads the pipe";
    case Error::interrupted:        return "interrupted";
    case Error::timed_out:          return "the time is up";
        // clang-format on
    }
    return "unknown error";
}

// A value, or the reason why there is none.
template <typename T>
class [[nodiscard]] Result {
public:
    constexpr Result(T value) : value_(value) {}
    constexpr Result(Error error) : error_(error) {}

    constexpr bool ok() const { return error_ == Error::none; }
    constexpr Error error() const { return error_; }
    // T{} after a failure.
    constexpr T value() const { return value_; }

private:
    T value_{};
    Error error_ = Error::none;
};

// These let TRY() treat an Error and a Result alike.
constexpr Error error_of(Error error) {
    return error;
}

constexpr void value_of(Error /*error*/) {}

template <typename T>
constexpr Error error_of(const Result<T>& result) {
    return result.error();
}

template <typename T>
constexpr T value_of(const Result<T>& result) {
    return result.value();
}

// Returns from the calling function if `expression` failed. Otherwise it yields the value, if any.
#define TRY(expression)                                                                            \
    ({                                                                                             \
        const auto try_outcome = (expression);                                                     \
        if (error_of(try_outcome) != Error::none)                                                  \
            return error_of(try_outcome);                                                          \
        value_of(try_outcome);                                                                     \
    })
