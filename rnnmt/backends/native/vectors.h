/* Vectors of WIDTH numbers, in the compiler's own types. An instruction set adds only `dot` and `larger`.
 *
 * dot(sums, inputs, weights) adds to each lane the four products of its bytes: unsigned inputs, signed weights. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "native.h"

#define INLINE TARGET __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 8")
#define EACH_VECTOR(i, size) for (long i = 0; i < (size); i += WIDTH)
#define FLOATS(pointer) (*(floats *)(pointer))
#define INTS(pointer) (*(ints *)(pointer))
#define ALL(value) ((value) - (floats){0})

typedef float floats __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef uint32_t bits __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef int32_t word __attribute__((may_alias));
