/* A recurrent loop in floats, forwards and backwards. Tensors are [frames, batch, units], or
 * [frames, batch, gates, units]. Outputs and memories begin with one more frame, of zeros. */
#include "kws_lanes.h"

#define ROWS_AT_ONCE 6
#define LSTM_GATES 4
#define INLINE static inline __attribute__((always_inline))
#define EACH_UNIT _Pragma("clang loop vectorize(assume_safety)") FOR (u, units)

typedef struct {
    float limit, step; /* a step of 0 does not round */
} grid_t;

typedef struct {
    ptrdiff_t frames, batch, units, gates;
    float most_kept, keeping_bias, memory_limit;
    grid_t recalled, share;
} settings_t;

INLINE float clamped(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

INLINE float is_inside(float x, float low, float high) { return (x > low) & (x < high) ? 1.f : 0.f; }

INLINE float sigmoid(float x)
{
    const float doublings = clamped(x, -30, 30) * -1.44269504f, whole = __builtin_rintf(doublings);
    const float f = (doublings - whole) * 0.69314718f;
    const float rest = 1 + f * (1 + f * (1 / 2.f + f * (1 / 6.f + f * (1 / 24.f + f / 120))));
    const union { int bits; float value; } power = {((int)whole + 127) << 23};

    return 1 / (1 + power.value * rest);
}

INLINE float hyperbolic(float x) { return 2 * sigmoid(2 * x) - 1; }

static void put_on(grid_t grid, const float *x, float *y, ptrdiff_t count)
{
    const float per_step = grid.step ? 1 / grid.step : 0, high = grid.limit - grid.step;

    if (grid.step) {
        FOR (i, count) y[i] = grid.step * __builtin_rintf(clamped(x[i], -grid.limit, high) * per_step);
    } else {
        FOR (i, count) y[i] = clamped(x[i], -grid.limit, high);
    }
}

/* y[rows, outputs] = x[rows, inputs] times weights[inputs, outputs], plus any bias. */
static void multiply(ptrdiff_t rows, ptrdiff_t inputs, ptrdiff_t outputs, const float *x,
                     const float *weights, const float *bias, float *y)
{
    for (ptrdiff_t first = 0; first < rows; first += ROWS_AT_ONCE) {
        ptrdiff_t row[ROWS_AT_ONCE];

        FOR (r, ROWS_AT_ONCE) row[r] = least(first + r, rows - 1);
        FOR_LANES (c, outputs) {
            lanes_t sums[ROWS_AT_ONCE];

            FOR (r, ROWS_AT_ONCE) sums[r] = bias ? AT(bias + c) : zeros;
            FOR (i, inputs) {
                const lanes_t weight = AT(weights + i * outputs + c);

                FOR (r, ROWS_AT_ONCE) sums[r] += x[row[r] * inputs + i] * weight;
            }
            FOR (r, ROWS_AT_ONCE) AT(y + row[r] * outputs + c) = sums[r];
        }
    }
}

#define GATE(array, index) (array)[(index) * units + u]
#define TOTAL(index) (GATE(own, index) + GATE(share, index))

/* `gates` gets each after its sigmoid or tanh, for the way back. */
INLINE void lstm(settings_t s, const float *own, const float *share, const float *last, float *gates,
                 float *output, float *memory)
{
    const ptrdiff_t units = s.units;

    EACH_UNIT {
        const float keep = GATE(gates, 0) = sigmoid(TOTAL(0) + s.keeping_bias);
        const float admit = GATE(gates, 1) = sigmoid(TOTAL(1));
        const float news = GATE(gates, 2) = hyperbolic(TOTAL(2));
        const float show = GATE(gates, 3) = sigmoid(TOTAL(3));

        memory[u] = clamped(s.most_kept * keep * last[u] + admit * news, -s.memory_limit, s.memory_limit);
        output[u] = show * hyperbolic(memory[u]);
    }
}

INLINE void gru(settings_t s, const float *own, const float *share, const float *last, float *gates,
                float *output)
{
    const ptrdiff_t units = s.units;

    EACH_UNIT {
        const float keep = GATE(gates, 0) = sigmoid(TOTAL(0) + s.keeping_bias);
        const float heed = GATE(gates, 1) = sigmoid(TOTAL(1));
        const float news = GATE(gates, 2) = hyperbolic(GATE(own, 2) + heed * GATE(share, 2));

        output[u] = news + s.most_kept * keep * (last[u] - news);
    }
}

/* Weights are [units, gates, units]: by input. */
void kws_loop_forward(const settings_t *settings, const float *own, const float *weights,
                      const float *bias, float *recalled, float *shares, float *gates,
                      float *outputs, float *memories)
{
    const settings_t s = *settings;
    const ptrdiff_t width = s.gates * s.units, frame = s.batch * s.units;

    FOR (t, s.frames) {
        float *const share = shares + t * s.batch * width;

        put_on(s.recalled, outputs + t * frame, recalled + t * frame, frame);
        multiply(s.batch, s.units, width, recalled + t * frame, weights, bias, share);
        put_on(s.share, share, share, s.batch * width);
        FOR (b, s.batch) {
            const ptrdiff_t at = t * frame + b * s.units, wide = at * s.gates;

            if (s.gates == LSTM_GATES) {
                lstm(s, own + wide, shares + wide, memories + at, gates + wide, outputs + at + frame,
                     memories + at + frame);
            } else {
                gru(s, own + wide, shares + wide, outputs + at, gates + wide, outputs + at + frame);
            }
        }
    }
}

/* `fed_back` is the output's gradient by way of the matrix, and `kept` that by way of the state. */
INLINE void lstm_back(settings_t s, const float *gates, const float *last, const float *memory,
                      const float *of_output, const float *fed_back, float *kept, float *of_own,
                      float *of_share)
{
    const ptrdiff_t units = s.units;

    EACH_UNIT {
        const float keep = GATE(gates, 0), admit = GATE(gates, 1), news = GATE(gates, 2);
        const float show = GATE(gates, 3), shown = hyperbolic(memory[u]);
        const float of_shown = of_output[u] + fed_back[u];
        const float of_memory = (kept[u] + of_shown * show * (1 - shown * shown)) *
                                is_inside(memory[u], -s.memory_limit, s.memory_limit);

        kept[u] = of_memory * s.most_kept * keep;
        GATE(of_share, 0) = GATE(of_own, 0) = kept[u] * last[u] * (1 - keep);
        GATE(of_share, 1) = GATE(of_own, 1) = of_memory * news * admit * (1 - admit);
        GATE(of_share, 2) = GATE(of_own, 2) = of_memory * admit * (1 - news * news);
        GATE(of_share, 3) = GATE(of_own, 3) = of_shown * shown * show * (1 - show);
    }
}

INLINE void gru_back(settings_t s, const float *gates, const float *last, const float *share,
                     const float *of_output, const float *fed_back, float *kept, float *of_own,
                     float *of_share)
{
    const ptrdiff_t units = s.units;

    EACH_UNIT {
        const float keep = GATE(gates, 0), heed = GATE(gates, 1), news = GATE(gates, 2);
        const float total = of_output[u] + fed_back[u] + kept[u];
        const float of_news = total * (1 - s.most_kept * keep) * (1 - news * news);

        kept[u] = total * s.most_kept * keep;
        GATE(of_share, 0) = GATE(of_own, 0) = kept[u] * (last[u] - news) * (1 - keep);
        GATE(of_share, 1) = GATE(of_own, 1) = of_news * GATE(share, 2) * heed * (1 - heed);
        GATE(of_own, 2) = of_news;
        GATE(of_share, 2) = of_news * heed;
    }
}

/* Weights are [gates, units, units]: by output. `carried` is two frames of zeros. */
void kws_loop_backward(const settings_t *settings, const float *weights, const float *shares,
                       const float *gates, const float *outputs, const float *memories,
                       const float *of_outputs, float *of_own, float *of_shares, float *carried)
{
    const settings_t s = *settings;
    const ptrdiff_t width = s.gates * s.units, frame = s.batch * s.units;
    const float low = -s.share.limit, high = s.share.limit - 1.5f * s.share.step;

    for (ptrdiff_t t = s.frames - 1; t >= 0; t--) {
        const ptrdiff_t first = t * s.batch * width;

        FOR (b, s.batch) {
            const ptrdiff_t at = t * frame + b * s.units, wide = at * s.gates;
            float *const fed_back = carried + b * s.units, *const kept = fed_back + frame;

            if (s.gates == LSTM_GATES) {
                lstm_back(s, gates + wide, memories + at, memories + at + frame, of_outputs + at,
                          fed_back, kept, of_own + wide, of_shares + wide);
            } else {
                gru_back(s, gates + wide, outputs + at, shares + wide, of_outputs + at, fed_back,
                         kept, of_own + wide, of_shares + wide);
            }
        }
        FOR (i, s.batch * width) of_shares[first + i] *= is_inside(shares[first + i], low, high);
        multiply(s.batch, width, s.units, of_shares + first, weights, NULL, carried);
    }
}
