/* The steps of training in floats that torch is slow at on a CPU, when tensors are this narrow.
 * Tensors are [batch, frames, positions, channels], with at least LANES channels. */
#include "kws_lanes.h"

#define MOST_CHANNELS 512
#define FRAMES_AT_ONCE 4

typedef int mask_t __attribute__((vector_size(4 * LANES)));

typedef struct {
    ptrdiff_t inputs, outputs, count, stride, dilation, before;
} axis_t;

typedef struct {
    ptrdiff_t batch, channels;
    axis_t time, band;
} shape_t;

/* Which input a tap of an output reads; negative in the padding. */
static ptrdiff_t input_of(axis_t axis, ptrdiff_t output, ptrdiff_t tap)
{
    const ptrdiff_t input = output * axis.stride + tap * axis.dilation - axis.before;
    return input < axis.inputs ? input : -1;
}

/* The first output whose tap reads this input or a later one. */
static ptrdiff_t first_reading(axis_t axis, ptrdiff_t tap, ptrdiff_t input)
{
    const ptrdiff_t ahead = input + axis.before - tap * axis.dilation;
    return ahead > 0 ? least((ahead + axis.stride - 1) / axis.stride, axis.outputs) : 0;
}

/* Weights are [time taps, band taps, channels]. */
void kws_depthwise_forward(const shape_t *shape, const float *x, const float *weights,
                           const float *bias, float *y)
{
    const axis_t time = shape->time, band = shape->band;
    const ptrdiff_t channels = shape->channels;
    const ptrdiff_t in_frame = band.inputs * channels, out_frame = band.outputs * channels;
    const ptrdiff_t inner = first_reading(time, 0, 0);
    const ptrdiff_t outer = first_reading(time, time.count - 1, time.inputs);

    FOR(stream, shape->batch) {
        for (ptrdiff_t t = 0, frames; t < time.outputs; t += frames) {
            frames = t >= inner && t + FRAMES_AT_ONCE <= outer ? FRAMES_AT_ONCE : 1;
            const ptrdiff_t onward = frames > 1 ? time.stride * in_frame : 0;
            FOR(p, band.outputs) FOR_LANES(c, channels) {
                lanes_t sums[FRAMES_AT_ONCE];
                FOR(n, FRAMES_AT_ONCE) sums[n] = AT(bias + c);
                FOR(j, band.count) {
                    const ptrdiff_t position = input_of(band, p, j);
                    if (position < 0) continue;
                    FOR(i, time.count) {
                        const ptrdiff_t frame = input_of(time, t, i);
                        if (frame < 0) continue;
                        const float *read = x + frame * in_frame + position * channels + c;
                        const lanes_t weight = AT(weights + (i * band.count + j) * channels + c);
                        FOR(n, FRAMES_AT_ONCE) sums[n] += weight * AT(read + n * onward);
                    }
                }
                float *written = y + t * out_frame + p * channels + c;
                FOR(n, FRAMES_AT_ONCE) AT(written + (frames > 1 ? n * out_frame : 0)) = sums[n];
            }
        }
        x += time.inputs * in_frame;
        y += time.outputs * out_frame;
    }
}

/* Adds to dx and dweights. */
void kws_depthwise_backward(const shape_t *shape, const float *x, const float *weights,
                            const float *dy, float *dx, float *dweights)
{
    const axis_t time = shape->time, band = shape->band;
    const ptrdiff_t channels = shape->channels;
    const ptrdiff_t in_frame = band.inputs * channels, out_frame = band.outputs * channels;
    const ptrdiff_t onward = time.stride * in_frame;
    const mask_t places = {0, 1, 2, 3, 4, 5, 6, 7};

    FOR(stream, shape->batch) {
        FOR(p, band.outputs) FOR_LANES(c, channels) FOR(j, band.count) FOR(i, time.count) {
            const ptrdiff_t position = input_of(band, p, j);
            const ptrdiff_t first = first_reading(time, i, 0);
            const ptrdiff_t count = first_reading(time, i, time.inputs) - first;
            if (position < 0 || count <= 0) continue;
            const mask_t is_new = places >= (int)(block * LANES - c);
            const ptrdiff_t tap = (i * band.count + j) * channels + c;
            const lanes_t weight = (lanes_t)((mask_t)AT(weights + tap) & is_new);
            const float *gradient = dy + first * out_frame + p * channels + c;
            ptrdiff_t read = input_of(time, first, i) * in_frame + position * channels + c;
            lanes_t sum = zeros, other = zeros; /* two, so that neither waits for itself */
#pragma clang loop unroll_count(2)
            FOR(n, count) {
                const lanes_t grown = sum + AT(gradient) * AT(x + read);
                AT(dx + read) += AT(gradient) * weight;
                sum = other, other = grown;
                gradient += out_frame, read += onward;
            }
            AT(dweights + tap) += (lanes_t)((mask_t)(sum + other) & is_new);
        }
        x += time.inputs * in_frame, dx += time.inputs * in_frame;
        dy += time.outputs * out_frame;
    }
}

/* Batch norm, plus any skip, then ReLU. `moments` gets the means, variances and 1 / deviations. */
void kws_norm_forward(ptrdiff_t rows, ptrdiff_t channels, const float *z, const float *skip,
                      const float *gamma, const float *beta, float epsilon, float *moments, float *y)
{
    lanes_t sums[MOST_CHANNELS / LANES], squares[MOST_CHANNELS / LANES];
    float *mean = moments, *variance = moments + channels, *inverse = moments + 2 * channels;
    float gain[MOST_CHANNELS], offset[MOST_CHANNELS];

    FOR_LANES(c, channels) sums[block] = squares[block] = zeros;
    FOR(row, rows) FOR_LANES(c, channels) {
        /* From the first row, or a large mean would swamp the variance. */
        const lanes_t value = AT(z + row * channels + c) - AT(z + c);
        sums[block] += value;
        squares[block] += value * value;
    }
    FOR_LANES(c, channels) {
        const lanes_t shift = sums[block] / (float)rows;
        AT(mean + c) = AT(z + c) + shift;
        AT(variance + c) = squares[block] / (float)rows - shift * shift;
    }
    FOR(c, channels) {
        inverse[c] = 1 / __builtin_sqrtf(__builtin_fabsf(variance[c]) + epsilon);
        gain[c] = gamma[c] * inverse[c];
        offset[c] = beta[c] - gain[c] * mean[c];
    }
    FOR(row, rows) FOR_LANES(c, channels) {
        const ptrdiff_t at = row * channels + c;
        const lanes_t value =
            AT(z + at) * AT(gain + c) + AT(offset + c) + (skip ? AT(skip + at) : zeros);
        AT(y + at) = (lanes_t)((mask_t)value & ~(value < zeros)); /* keeps a NaN */
    }
}

void kws_norm_backward(ptrdiff_t rows, ptrdiff_t channels, const float *z, const float *y,
                       const float *gamma, const float *moments, const float *dy, float *dz,
                       float *dskip, float *dgamma, float *dbeta)
{
    lanes_t sums[MOST_CHANNELS / LANES], products[MOST_CHANNELS / LANES];
    const float *mean = moments, *inverse = moments + 2 * channels;
    float gain[MOST_CHANNELS], slope[MOST_CHANNELS], offset[MOST_CHANNELS];

    FOR_LANES(c, channels) sums[block] = products[block] = zeros;
    FOR(row, rows) FOR_LANES(c, channels) {
        const ptrdiff_t at = row * channels + c;
        const lanes_t passed = (lanes_t)((mask_t)AT(dy + at) & (AT(y + at) > zeros));
        AT(dskip + at) = passed;
        sums[block] += passed;
        products[block] += passed * (AT(z + at) - AT(mean + c));
    }
    FOR_LANES(c, channels) {
        AT(dbeta + c) = sums[block];
        AT(dgamma + c) = products[block] * AT(inverse + c);
    }
    FOR(c, channels) {
        gain[c] = gamma[c] * inverse[c];
        slope[c] = gain[c] * inverse[c] * dgamma[c] / (float)rows;
        offset[c] = slope[c] * mean[c] - gain[c] * dbeta[c] / (float)rows;
    }
    FOR(row, rows) FOR_LANES(c, channels) {
        const ptrdiff_t at = row * channels + c;
        AT(dz + at) = AT(dskip + at) * AT(gain + c) - AT(z + at) * AT(slope + c) + AT(offset + c);
    }
}
