/* Which instruction sets may be used. Each is compiled into every build for its kind of processor. */
#include "native.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

int run_generic(const Call *), run_avx2(const Call *), run_avxvnni(const Call *), run_avx512(const Call *),
    run_neon(const Call *);

int available_kernels(Kernels found[4]) {
    int count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
        found[count++] = (Kernels){"avx512", run_avx512};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
#ifdef HAS_AVXVNNI
        unsigned a, b, c, d;
        if (__get_cpuid_count(7, 1, &a, &b, &c, &d) && a & 1 << 4) found[count++] = (Kernels){"avxvnni", run_avxvnni};
#endif
        found[count++] = (Kernels){"avx2", run_avx2};
    }
#elif defined(__aarch64__) && defined(__linux__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) found[count++] = (Kernels){"neon", run_neon};
#elif defined(__aarch64__) && defined(__APPLE__)
    found[count++] = (Kernels){"neon", run_neon};
#endif
    found[count++] = (Kernels){"generic", run_generic};
    return count;
}
