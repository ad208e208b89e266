/* What Helium does in its own way. Included by kws_frontend_vector.h. */

typedef int32_t total_t;

KWS_LOOP total_t no_total(void) { return 0; }

KWS_LOOP total_t add_samples(total_t total, pairs_t pairs) { return vaddvaq_s16(total, pairs); }

KWS_LOOP int32_t sum_of(total_t total) { return total; }

KWS_LOOP int32_t lowest_of(pairs_t pairs) { return vminvq_s16(INT16_MAX, pairs); }

KWS_LOOP int32_t highest_of(pairs_t pairs) { return vmaxvq_s16(INT16_MIN, pairs); }

KWS_LOOP pairs_t pairs_of_tops(int32x4_t low, int32x4_t high)
{
    return vreinterpretq_s16_s32(vsriq_n_s32(high, low, 16));
}

KWS_LOOP pairs_t windowed(pairs_t samples, pairs_t bases, pairs_t weights, int32_t gain)
{
    const int32x4_t low =
        vsubq_s32(vmullbq_int_s16(samples, weights), vmullbq_int_s16(bases, weights));
    const int32x4_t high =
        vsubq_s32(vmulltq_int_s16(samples, weights), vmulltq_int_s16(bases, weights));

    return pairs_of_tops(vmulq_n_s32(low, gain), vmulq_n_s32(high, gain));
}

KWS_LOOP pairs_t half_minus_i(pairs_t a, pairs_t b) { return vhcaddq_rot270_s16(a, b); }

KWS_LOOP pairs_t half_plus_i(pairs_t a, pairs_t b) { return vhcaddq_rot90_s16(a, b); }

KWS_LOOP int32x4_t rotated_re(pairs_t a, pairs_t twiddles)
{
    return vaddq_s32(vmullbq_int_s16(a, twiddles), vmulltq_int_s16(a, twiddles));
}

KWS_LOOP int32x4_t rotated_im(pairs_t a, pairs_t twiddles)
{
    const pairs_t swapped = vrev32q_s16(a);

    return vsubq_s32(vmullbq_int_s16(swapped, twiddles), vmulltq_int_s16(swapped, twiddles));
}

/* Places 0, 2, 4 and 6 of eight words, and their mirror images 7, 5, 3 and 1. */
KWS_LOOP pairs_t load_evens(const uint32_t *words)
{
    return as_pairs(vldrwq_gather_shifted_offset_u32(words, vidupq_n_u32(0, 2)));
}

KWS_LOOP pairs_t load_mirrored(const uint32_t *words)
{
    return as_pairs(vldrwq_gather_shifted_offset_u32(words, vddupq_n_u32(7, 2)));
}

KWS_LOOP void store_evens(uint32_t *words, int32x4_t values)
{
    vstrwq_scatter_shifted_offset_u32(words, vidupq_n_u32(0, 2), vreinterpretq_u32_s32(values));
}

KWS_LOOP void store_mirrored(uint32_t *words, int32x4_t values)
{
    vstrwq_scatter_shifted_offset_u32(words, vddupq_n_u32(7, 2), vreinterpretq_u32_s32(values));
}

KWS_LOOP void store_bytes(uint8_t *to, int32x4_t values)
{
    vstrbq_u32(to, vreinterpretq_u32_s32(values));
}

/* A point in x, rotated by the twiddle in q4, becomes re and x. */
#define KWS_ROTATE(x, re, spare, meanwhile)                               \
    "vmullb.s16 " #re ", " #x ", q4\n vrev32.16 " #spare ", " #x "\n"     \
    "vmullt.s16 " #x ", " #x ", q4\n vadd.i32 " #re ", " #re ", " #x "\n" \
    "vmullb.s16 " #x ", " #spare ", q4\n" meanwhile                       \
    "vmullt.s16 " #spare ", " #spare ", q4\n vsub.i32 " #x ", " #x ", " #spare "\n"
/* The difference replaces x. The multiplier makes it, while the other unit adds. */
#define KWS_SUM_AND_DIFFERENCE(sum, x, y) \
    "vadd.i32 " #sum ", " #x ", " #y "\n vmla.s32 " #x ", " #y ", %[minus]\n"
#define KWS_LOAD_A(into, widen)                                             \
    "vldrw.u32 " #into ", [%[a]]\n vadd.i16 " #into ", " #into ", %[two]\n" \
    #widen ".s16 " #into ", " #into ", #14\n"

/* Four butterflies of a in memory and b, c and d in q1 to q3. The results are in q1 to q4. This is
 * assembly because compilers run out of the eight vectors and spill. */
#define KWS_BUTTERFLIES(for_b, for_c, for_d, load_c, load_d, store_a, store_b)      \
    for_b KWS_ROTATE(q1, q5, q6, load_d) for_d KWS_ROTATE(q3, q6, q7, load_c)       \
    /* b + d goes to q6 and q7, and -i (b - d) to q5 and q3 */                      \
    KWS_SUM_AND_DIFFERENCE(q7, q5, q3) KWS_SUM_AND_DIFFERENCE(q3, q6, q1)           \
    for_c KWS_ROTATE(q2, q1, q0, "")                                                \
    /* the real parts: the first two share q4, and the others are q6 and q0 */      \
    KWS_LOAD_A(q0, vshllb) KWS_SUM_AND_DIFFERENCE(q4, q0, q1)                       \
    KWS_SUM_AND_DIFFERENCE(q1, q4, q6) KWS_SUM_AND_DIFFERENCE(q6, q0, q5)           \
    "vsri.32 q4, q1, #16\n"                                                         \
    KWS_LOAD_A(q5, vshllt) KWS_SUM_AND_DIFFERENCE(q1, q5, q2)                       \
    "vsub.i32 q2, q1, q7\n vmla.s32 q1, q7, %[one]\n vsri.32 q2, q4, #16\n"         \
    "vmovnb.i32 q1, q4\n vsub.i32 q4, q5, q3\n" store_a "vmla.s32 q3, q5, %[one]\n" \
    "vsri.32 q3, q6, #16\n" store_b "vsri.32 q4, q0, #16\n"
#define KWS_NUMBERS [minus] "r"(-1), [one] "r"(1), [two] "r"(2)
#define KWS_ALL_VECTORS "q0", "q1", "q2", "q3", "q4", "q5", "q6", "q7"

#define KWS_FOUR_STAGES(operation, vectors)                                           \
    #operation "40.32 " vectors ", [%[a]]\n" #operation "41.32 " vectors ", [%[a]]\n" \
    #operation "42.32 " vectors ", [%[a]]\n" #operation "43.32 " vectors ", [%[a]]\n"
#define KWS_GATHER(from) "vldrw.u32 q4, [%[" #from "], q0]\n"

KWS_LOOP void butterflies_across(uint32_t *points, const uint32_t *twiddles)
{
    register uint32_t zero KWS_IN(r2, 0); /* VIDUP takes only even registers */

    KWS_ASSEMBLY(KWS_FOUR_STAGES(vld, "{q0, q1, q2, q3}") "vstrw.32 q0, [%[a]]\n"
                 "vidup.u32 q0, %[zero], #4\n vmla.s32 q0, q0, %[two]\n"
                 KWS_BUTTERFLIES(KWS_GATHER(for_b), KWS_GATHER(for_c), KWS_GATHER(for_d),
                                 "", "", "", "")
                 KWS_FOUR_STAGES(vst, "{q1, q2, q3, q4}")
                 : [zero] "+&r"(zero)
                 : [a] "r"(points), [for_b] "r"(twiddles), [for_c] "r"(twiddles + 1),
                   [for_d] "r"(twiddles + 2), KWS_NUMBERS
                 : KWS_ALL_VECTORS, "memory");
}

#define KWS_SPREAD(from) "vdup.32 q4, %[" #from "]\n"

KWS_LOOP void butterflies_within(uint32_t *points, size_t quarter, uint32_t for_b, uint32_t for_c,
                                 uint32_t for_d)
{
    KWS_ASSEMBLY("vldrw.u32 q1, [%[b]]\n"
                 KWS_BUTTERFLIES(KWS_SPREAD(for_b), KWS_SPREAD(for_c), KWS_SPREAD(for_d),
                                 "vldrw.u32 q2, [%[c]]\n", "vldrw.u32 q3, [%[d]]\n",
                                 "vstrw.32 q1, [%[a]]\n", "vstrw.32 q2, [%[b]]\n")
                 "vstrw.32 q3, [%[c]]\n vstrw.32 q4, [%[d]]\n"
                 :
                 : [a] "r"(points), [b] "r"(points + quarter), [c] "r"(points + 2 * quarter),
                   [d] "r"(points + 3 * quarter), [for_b] "r"(for_b), [for_c] "r"(for_c),
                   [for_d] "r"(for_d), KWS_NUMBERS
                 : KWS_ALL_VECTORS, "memory");
}

/* No vectors here: segments are short, and their bins lie scattered. */
KWS_LOOP uint32_t sum_segment(const uint32_t *even, const uint32_t *odd, const uint8_t **bins,
                              size_t twos, uint32_t *total)
{
    uint32_t low = 0, high = 0, first, second;

    KWS_ASSEMBLY("dls lr, %4\n"
                 "1: ldrb %5, [%0, #1]\n ldrb %6, [%0], #4\n ldrb %4, [%0, #-1]\n"
                 "ldr %5, [%8, %5, lsl #2]\n ldr %6, [%7, %6, lsl #2]\n umlal %2, %3, %5, %4\n"
                 "ldrb %4, [%0, #-2]\n add %1, %5\n umlal %2, %3, %6, %4\n add %1, %6\n le lr, 1b\n"
                 : "+&r"(*bins), "+&r"(*total), "+&r"(low), "+&r"(high), "+&r"(twos),
                   "=&r"(second), "=&r"(first)
                 : "r"(even), "r"(odd)
                 : "lr", "memory");
    return low >> 7 | high << 25;
}
