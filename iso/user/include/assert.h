// This header may be included again, after NDEBUG has changed.

_Noreturn void __assert_fail(const char* condition, const char* file, unsigned line,
                             const char* function);

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#define static_assert _Static_assert
