/* Decoding kernels for processors with AVX-512 VNNI. kernels.py calls them and names their plain versions.
 * Arrays are contiguous, and floats unless said. Each call runs on one thread. */
#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <stdint.h>

#define KERNEL __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
#define INLINE KERNEL __attribute__((always_inline)) static inline
#define UNROLLED _Pragma("GCC unroll 8")
#define ALL _mm512_set1_ps

/* Walk over `size` floats, 16 at a time; `m` masks off what lies beyond them. */
#define EACH_16(i, m, size) for (long i = 0, m; m = first((size) - i), i < (size); i += 16)
#define LOAD _mm512_maskz_loadu_ps
#define STORE _mm512_mask_storeu_ps

INLINE __mmask16 first(long count) { return count >= 16 ? 0xffff : count > 0 ? (1 << count) - 1 : 0; }

/* e^x = 2^n * 2^f, with a Taylor series for |f| <= 1/2. The relative error is below 4e-6. */
INLINE __m512 exponential(__m512 x) {
    x = _mm512_min_ps(ALL(80), _mm512_max_ps(ALL(-80), x)) * 1.44269504f;
    __m512 n = _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT), f = (x - n) * 0.69314718f;
    return _mm512_scalef_ps(1 + f * (1 + f * (.5f + f * (1.f / 6 + f * (1.f / 24 + f * (1.f / 120))))), n);
}

INLINE __m512 sigmoid(__m512 x) { return _mm512_rcp14_ps(1 + exponential(-x)); }
INLINE __m512 tanh16(__m512 x) { return 2 * sigmoid(x + x) - 1; }

/* A table has a row of 32-bit words for each output: these three, then the weights, four to a word. */
enum { SCALE, BIAS, START, WEIGHTS };
/* A panel is 64 rows of a table, transposed. A tile is the product of a panel and up to 6 inputs. */
enum { PANEL = 64, TILE = 6 };

void pack(const int32_t *table, long words, const int64_t *ids, long count, int32_t *panels) {
    for (long i = 0; i < count; i++)
        for (long word = 0; word < words; word++)
            panels[(i / PANEL * words + word) * PANEL + i % PANEL] = table[ids[i] * words + word];
}

/* VNNI wants one factor unsigned, so inputs are raised by 128, which START takes back. Returns the scale. */
INLINE float quantize(const float *input, long size, uint8_t *bytes) {
    __m512 largest = ALL(1e-12f);
    EACH_16(i, m, size) largest = _mm512_max_ps(largest, _mm512_abs_ps(LOAD(m, input + i)));
    float scale = _mm512_reduce_max_ps(largest) / 127;
    EACH_16(i, m, size) {
        __m128i whole = _mm512_cvtepi32_epi8(_mm512_cvtps_epi32(LOAD(m, input + i) * (1 / scale)));
        _mm_mask_storeu_epi8(bytes + i, m, _mm_xor_si128(whole, _mm_set1_epi8(-128)));
    }
    return scale;
}

INLINE void tile(int rows, const int32_t *inputs, const float *scales, long depth, const int32_t *panel,
                 float *out, long width, long left) {
    __m512i sums[TILE][4], weights[4];
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int c = 0; c < 4; c++) sums[r][c] = _mm512_loadu_si512(panel + START * PANEL + 16 * c);
    for (long k = 0; k < depth; k++) {
        UNROLLED for (int c = 0; c < 4; c++) weights[c] = _mm512_loadu_si512(panel + (WEIGHTS + k) * PANEL + 16 * c);
        UNROLLED for (int r = 0; r < rows; r++) {
            __m512i input = _mm512_set1_epi32(inputs[r * depth + k]);
            /* In assembly, because with the intrinsic GCC moves every sum between registers at every turn. */
            UNROLLED for (int c = 0; c < 4; c++)
                __asm__("vpdpbusd %2, %1, %0" : "+v"(sums[r][c]) : "v"(input), "v"(weights[c]));
        }
    }
    UNROLLED for (int c = 0; c < 4; c++) {
        __m512 scale = _mm512_loadu_ps(panel + SCALE * PANEL + 16 * c);
        __m512 bias = _mm512_loadu_ps(panel + BIAS * PANEL + 16 * c);
        UNROLLED for (int r = 0; r < rows; r++)
            STORE(out + r * width + 16 * c, first(left - 16 * c), _mm512_cvtepi32_ps(sums[r][c]) * scales[r] * scale + bias);
    }
}

/* inputs [groups, rows, size] to out [groups, rows, width]. Group g is multiplied by layer slots[g] of `panels`. */
KERNEL void linear(const float *inputs, long groups, long rows, long size, const int32_t *panels,
                   const int64_t *slots, long width, float *out) {
    long depth = (size + 3) / 4, block = TILE * (size > 2048 ? 1 : 8), step = (WEIGHTS + depth) * PANEL;
    int32_t bytes[block * depth];
    float scales[block];
    for (long g = 0; g < groups; g++)
        for (long row = g * rows, end = row + rows; row < end; row += block) {
            long count = end - row < block ? end - row : block;
            for (long r = 0; r < count; r++)
                scales[r] = quantize(inputs + (row + r) * size, size, (uint8_t *)(bytes + r * depth));
            const int32_t *panel = panels + slots[g] * ((width + PANEL - 1) / PANEL) * step;
            for (long column = 0; column < width; column += PANEL, panel += step)
                for (long r = 0; r < count; r += TILE) {
                    float *corner = out + (row + r) * width + column;
#define TILE_OF(n) tile(n, bytes + r * depth, scales + r, depth, panel, corner, width, width - column); break
                    switch (count - r) { /* a constant number of rows keeps the sums in registers */
                        case 1: TILE_OF(1);
                        case 2: TILE_OF(2);
                        case 3: TILE_OF(3);
                        case 4: TILE_OF(4);
                        case 5: TILE_OF(5);
                        default: TILE_OF(TILE);
                    }
                }
        }
}

/* from_input and from_state [rows, 4 * size], the former with rows `stride` apart; the rest [rows, size]. */
KERNEL void lstm(const float *from_input, long stride, const float *from_state, const float *before, long rows,
                 long size, float *hidden, float *after) {
#define GATE(n) (LOAD(m, from_input + r * stride + n * size + i) + LOAD(m, from_state + (4 * r + n) * size + i))
    for (long r = 0; r < rows; r++)
        EACH_16(i, m, size) {
            __m512 cell = sigmoid(GATE(1)) * LOAD(m, before + r * size + i) + sigmoid(GATE(0)) * tanh16(GATE(2));
            STORE(after + r * size + i, m, cell);
            STORE(hidden + r * size + i, m, sigmoid(GATE(3)) * tanh16(cell));
        }
}

/* The sum over j of factors[j] * rows[j], for `count` rows of `size`. */
INLINE void combine(const float *factors, const float *rows, long count, long size, float *out) {
    EACH_16(i, m, size) {
        __m512 sums[4] = {0}; /* four, so that no addition waits for the one before */
        long j = 0;
        for (; j + 4 <= count; j += 4)
            UNROLLED for (int n = 0; n < 4; n++) sums[n] += factors[j + n] * LOAD(m, rows + (j + n) * size + i);
        for (; j < count; j++) sums[0] += factors[j] * LOAD(m, rows + j * size + i);
        STORE(out + i, m, sums[0] + sums[1] + sums[2] + sums[3]);
    }
}

INLINE void softmax(float *scores, const float *bias, long count) {
    __m512 most = ALL(-INFINITY), sum = ALL(0);
    EACH_16(j, m, count) most = _mm512_mask_max_ps(most, m, most, LOAD(m, scores + j) + LOAD(m, bias + j));
    float top = _mm512_reduce_max_ps(most);
    EACH_16(j, m, count) {
        __m512 score = LOAD(m, scores + j) + LOAD(m, bias + j);
        __mmask16 real = _mm512_mask_cmpneq_ps_mask(m, score, ALL(-INFINITY));
        __m512 weight = _mm512_maskz_mov_ps(real, exponential(score - top));
        STORE(scores + j, m, weight);
        sum += weight;
    }
    float share = 1 / _mm512_reduce_add_ps(sum);
    EACH_16(j, m, count) STORE(scores + j, m, LOAD(m, scores + j) * share);
}

/* queries and contexts [sentences, rows, heads, size]; keys [sentences, heads, size, length];
 * values [sentences, heads, length, size]; bias, by its strides, and weights [sentences, heads, rows, length]. */
KERNEL void attend(const float *queries, const float *keys, const float *values,
                   const float *bias, long sentence_stride, long head_stride, long row_stride,
                   long sentences, long rows, long heads, long length, long size, float *contexts, float *weights) {
    long sheet = length * size;
    for (long s = 0; s < sentences; s++, weights += heads * rows * length) {
        /* A loop for each stage, so that one query's waits overlap with the next one's work. */
#define EACH_QUERY for (long h = 0; h < heads; h++) for (long r = 0; r < rows; r++)
#define PLACE (((s * rows + r) * heads + h) * size)
#define OWN (weights + (h * rows + r) * length)
        EACH_QUERY combine(queries + PLACE, keys + (s * heads + h) * sheet, size, length, OWN);
        EACH_QUERY softmax(OWN, bias + s * sentence_stride + h * head_stride + r * row_stride, length);
        EACH_QUERY combine(OWN, values + (s * heads + h) * sheet, length, size, contexts + PLACE);
    }
}
#endif
