#ifdef __aarch64__
#include <arm_neon.h>
#define RUN run_neon
#ifdef __clang__
#define TARGET __attribute__((target("dotprod")))
#else
#define TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#endif
#define WIDTH 4
#define TILE_VECTORS 4
#include "vectors.h"

/* Inputs have seven bits, so they read the same as signed bytes. */
INLINE ints dot(ints sums, ints inputs, ints weights) {
    __asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(inputs), "w"(weights));
    return sums;
}
INLINE floats larger(floats a, floats b) { return (floats)vmaxq_f32((float32x4_t)a, (float32x4_t)b); }

#include "operations.h"
#endif
