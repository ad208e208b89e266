/* The front end's inner loops in plain C. Included by kws_frontend_loops.h.
 * A count is never 0 unless a comment says that it may be. */

/* Two numbers, each divided by 65536 and rounded down. */
KWS_LOOP uint32_t pair_of_tops(int32_t low, int32_t high)
{
    return (uint32_t)low >> 16 | ((uint32_t)high & 0xFFFF0000u);
}

/* To rotate is to multiply by a twiddle's conjugate. */
KWS_LOOP int32_t rotated_re(uint32_t a, uint32_t twiddle)
{
    return pair_low(a) * pair_low(twiddle) + pair_high(a) * pair_high(twiddle);
}

KWS_LOOP int32_t rotated_im(uint32_t a, uint32_t twiddle)
{
    return pair_high(a) * pair_low(twiddle) - pair_low(a) * pair_high(twiddle);
}

/* Both copy eight pairs and move their pointers on. */
KWS_LOOP void take_eight(uint32_t **to, const int16_t **pcm)
{
    for (size_t i = 0; i < 8; i++) {
        (*to)[i] = pair_at(*pcm + 2 * i);
    }
    *to += 8;
    *pcm += 16;
}

KWS_LOOP void move_eight(uint32_t **to, const uint32_t **from)
{
    volatile uint32_t *pairs = *to; /* volatile, or the loop becomes a call of memmove */

    for (size_t i = 0; i < 8; i++) {
        pairs[i] = (*from)[i];
    }
    *to += 8;
    *from += 8;
}

KWS_LOOP range_t range_of_samples(const uint32_t *pairs, size_t count)
{
    range_t range = {INT16_MAX, INT16_MIN, 0};

    for (size_t i = 0; i < count; i++) {
        widen_range(&range, pairs[i]);
    }
    return range;
}

/* The largest step from a sample to the next. It may saturate at 32767. */
KWS_LOOP int32_t largest_step(const uint32_t *pairs, size_t count)
{
    int32_t lowest = pair_high(pairs[0]) - pair_low(pairs[0]), highest = lowest;

    for (size_t i = 1; i < count; i++) {
        const int32_t first = pair_low(pairs[i]) - pair_high(pairs[i - 1]);
        const int32_t second = pair_high(pairs[i]) - pair_low(pairs[i]);
        lowest = smaller(lowest, smaller(first, second));
        highest = larger(highest, larger(first, second));
    }
    return larger(highest, -lowest);
}

KWS_LOOP uint32_t windowed(int32_t first, int32_t second, int32_t gain, uint32_t weights)
{
    return pair_of_tops(first * gain * pair_low(weights), second * gain * pair_high(weights));
}

KWS_LOOP void window_samples(const uint32_t *pairs, size_t count, const uint32_t *weights,
                             int32_t gain, int32_t mean, uint32_t *points)
{
    for (size_t i = 0; i < count; i++) {
        points[i] =
            windowed(pair_low(pairs[i]) - mean, pair_high(pairs[i]) - mean, gain, weights[i]);
    }
}

/* The window's first weight is 0, so the step into the first sample does not matter. Other cores
 * take it from the word before the pairs. */
KWS_LOOP void window_steps(const uint32_t *pairs, size_t count, const uint32_t *weights,
                           int32_t gain, uint32_t *points)
{
    points[0] = windowed(0, pair_high(pairs[0]) - pair_low(pairs[0]), gain, weights[0]);
    for (size_t i = 1; i < count; i++) {
        points[i] = windowed(pair_low(pairs[i]) - pair_high(pairs[i - 1]),
                             pair_high(pairs[i]) - pair_low(pairs[i]), gain, weights[i]);
    }
}

/* Each a, and the b that lies count points on, become (a + b) / 2 and (a - b) / 2, rounded down. */
KWS_LOOP void halve(uint32_t *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const int32_t a_re = pair_low(points[i]), b_re = pair_low(points[count + i]);
        const int32_t a_im = pair_high(points[i]), b_im = pair_high(points[count + i]);
        points[i] = pair_of_tops((a_re + b_re) * 32768, (a_im + b_im) * 32768);
        points[count + i] = pair_of_tops((a_re - b_re) * 32768, (a_im - b_im) * 32768);
    }
}

/* The first two radix-2 passes over 4 * count points. Their only twiddle is -i. */
KWS_LOOP void halve_twice(uint32_t *points, size_t count)
{
    halve(points, 2 * count);
    for (size_t i = 3 * count; i < 4 * count; i++) {
        points[i] = points[i] >> 16 | (0u - points[i]) << 16;
    }
    halve(points, count);
    halve(points + 2 * count, count);
}

KWS_LOOP void butterfly(uint32_t *point, size_t quarter, uint32_t for_b, uint32_t for_c,
                        uint32_t for_d)
{
    const uint32_t a = point[0], b = point[quarter];
    const uint32_t c = point[2 * quarter], d = point[3 * quarter];
    /* The 2 rounds all four results. */
    const int32_t a_re = (pair_low(a) + 2) * 16384, a_im = (pair_high(a) + 2) * 16384;
    /* The twiddle of b takes it a quarter turn too far. */
    const int32_t b_re = -rotated_im(b, for_b), b_im = rotated_re(b, for_b);
    const int32_t c_re = rotated_re(c, for_c), c_im = rotated_im(c, for_c);
    const int32_t d_re = rotated_re(d, for_d), d_im = rotated_im(d, for_d);

    point[0] = pair_of_tops((a_re + c_re) + (b_re + d_re), (a_im + c_im) + (b_im + d_im));
    point[quarter] = pair_of_tops((a_re + c_re) - (b_re + d_re), (a_im + c_im) - (b_im + d_im));
    point[2 * quarter] = pair_of_tops((a_re - c_re) + (b_im - d_im), (a_im - c_im) - (b_re - d_re));
    point[3 * quarter] = pair_of_tops((a_re - c_re) - (b_im - d_im), (a_im - c_im) + (b_re - d_re));
}

KWS_LOOP void butterflies(uint32_t *points, size_t blocks, size_t quarter, const uint32_t *twiddles)
{
    for (size_t block = 0; block < blocks; block++) {
        const uint32_t *three = twiddles + 3 * block;
        const uint32_t for_b = three[0], for_c = three[1], for_d = three[2];
        for (size_t i = 0; i < quarter; i++) {
            butterfly(points + 4 * quarter * block + i, quarter, for_b, for_c, for_d);
        }
    }
}

/* One radix-4 pass over blocks of 4 * quarter points. A quarter is 1, 4, 16 or 64. */
KWS_LOOP void fft_pass(uint32_t *points, size_t blocks, size_t quarter, const uint32_t *twiddles)
{
    if (quarter == 1) {
        butterflies(points, blocks, 1, twiddles); /* so that vectors can run across blocks */
    } else {
        butterflies(points, blocks, quarter, twiddles);
    }
}

/* Turns count points to powers. The mirror image of each even place is as far from the end. */
KWS_LOOP void split(uint32_t *points, size_t count, const uint32_t *twiddles)
{
    for (size_t i = 0; i < count / 2; i++) {
        split_one(points + 2 * i, points + count - 1 - 2 * i, twiddles[i]);
    }
}

/* Moves `bins` on by twos, and adds their powers to `total`. Returns the rising band's share. */
KWS_LOOP uint32_t sum_segment(const uint32_t *even, const uint32_t *odd, const uint8_t **bins,
                              size_t twos, uint32_t *total)
{
    const uint8_t *two = *bins;
    uint32_t plain = *total, coarse = 0, fine = 0;

#if defined(__clang__)
#pragma clang loop vectorize(disable) unroll(disable) /* segments are too short */
#endif
    do {
        const uint32_t first = even[two[0]], second = odd[two[1]];
        plain += first + second;
        coarse += (first >> 7) * two[2] + (second >> 7) * two[3];
        fine += first * two[2] + second * two[3];
        two += 4;
    } while (--twos != 0);
    *bins = two;
    *total = plain;
    return joined(coarse, fine);
}

/* The previous backgrounds lie in the place of the next ones, or of the levels. */
KWS_LOOP void follow(uint32_t *levels, size_t count, const uint32_t *previous, uint32_t *next,
                     int32_t rise, int32_t fall)
{
    const uint32_t *end = levels + count;

    do {
        const int32_t background = (int32_t)*previous++;
        const int32_t distance = (int32_t)*levels - background;
        /* Steps round away from zero, so the background never stops short. */
        const int32_t step = distance > 0 ? distance * rise + 16383 : distance * fall;
        *next++ = (uint32_t)(background + (step >> 14));
        *levels++ = clamped(distance + KWS_BACKGROUND_LEVEL, KWS_HIGHEST_LEVEL);
    } while (levels != end);
}

/* Shifts a value that is not 0 until its top bit is set. Returns where that bit was. */
KWS_LOOP int32_t normalize(uint32_t *value)
{
    int32_t top = 31;

    for (int32_t bits = 16; bits != 0; bits /= 2) {
        const int32_t shift = (*value >> (32 - bits)) ? 0 : bits;
        *value <<= shift;
        top -= shift;
    }
    return top;
}
