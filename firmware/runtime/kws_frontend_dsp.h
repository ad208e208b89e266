/* The loops of kws_frontend_plain.h with Arm's DSP instructions, which work on both halves of a
 * pair at once. Included by kws_frontend_loops.h.
 *
 * They are assembly because loads cost half as much in a run, and most need every register. */

KWS_LOOP void take_eight(uint32_t **to, const int16_t **pcm)
{
#if defined(__ARM_FEATURE_UNALIGNED)
    KWS_ASSEMBLY("ldr r4, [%1, #4]\n ldr r5, [%1, #8]\n ldr r6, [%1, #12]\n ldr r8, [%1, #16]\n"
                 "ldr r9, [%1, #20]\n ldr r10, [%1, #24]\n ldr r11, [%1, #28]\n ldr r3, [%1], #32\n"
                 "stm %0!, {r3-r6, r8-r11}\n"
                 : "+r"(*to), "+r"(*pcm)
                 :
                 : "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "memory");
#else
    for (const uint32_t *end = *to + 8; *to != end; *pcm += 2) {
        *(volatile uint32_t *)(*to)++ = pair_at(*pcm);
    }
#endif
}

KWS_LOOP void move_eight(uint32_t **to, const uint32_t **from)
{
    KWS_ASSEMBLY("ldm %1!, {r3-r6, r8-r11}\n stm %0!, {r3-r6, r8-r11}\n"
                 : "+r"(*to), "+r"(*from)
                 :
                 : "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "memory");
}

/* Keeps each half's lowest and highest. Sorting two pairs first saves a comparison. */
#define KWS_WIDEN(low, high, spare)                                                 \
    "ssub16 " #spare ", " #low ", %[lowest]\n sel %[lowest], %[lowest], " #low "\n" \
    "ssub16 " #spare ", " #high ", %[highest]\n sel %[highest], " #high ", %[highest]\n"
#define KWS_WIDEN_TWO(a, b)                                                               \
    "ssub16 r12, " #a ", " #b "\n sel r12, " #a ", " #b "\n sel " #a ", " #b ", " #a "\n" \
    KWS_WIDEN(a, r12, b)
#define KWS_ADD_PAIR(pair) "smlad %[sum], " #pair ", %[ones], %[sum]\n"

KWS_LOOP range_t range_of_samples(const uint32_t *pairs, size_t count)
{
    uint32_t lowest = *pairs, highest = *pairs;
    int32_t sum = 0;

    /* One pair at a time, until fours are left. */
    KWS_ASSEMBLY("b 2f\n"
                 "1: ldr r3, [%[pair]], #4\n" KWS_ADD_PAIR(r3) KWS_WIDEN(r3, r3, r4)
                 "2: subs r3, %[end], %[pair]\n lsls r3, #28\n bne 1b\n"
                 "3: ldm %[pair]!, {r3-r6}\n"
                 KWS_ADD_PAIR(r3) KWS_ADD_PAIR(r4) KWS_ADD_PAIR(r5) KWS_ADD_PAIR(r6)
                 KWS_WIDEN_TWO(r3, r4) KWS_WIDEN_TWO(r5, r6)
                 "cmp %[pair], %[end]\n bne 3b\n"
                 : [pair] "+&r"(pairs), [lowest] "+&r"(lowest), [highest] "+&r"(highest),
                   [sum] "+&r"(sum)
                 : [end] "r"(pairs + count), [ones] "r"(0x00010001u)
                 : "r3", "r4", "r5", "r6", "r12", "cc", "memory");
    return (range_t){smaller(pair_low(lowest), pair_high(lowest)),
                     larger(pair_low(highest), pair_high(highest)), sum};
}

/* Ends a loop over fours, the last of which may overlap the one before: if that is still to come,
 * r3 is how far to step back. */
#define KWS_UNTIL_LAST(pair, last, step_back)                                   \
    "cmp " pair ", " last "\n blo 1b\n subs r3, " pair ", " last "\n" step_back \
    "cmp r3, #16\n bne 1b\n"

/* The steps into the four samples of a and b replace `before` and a. */
#define KWS_FOUR_STEPS(before, a, b)                                                         \
    "pkhtb " #before ", " #a ", " #before ", asr #16\n pkhbt r12, " #a ", " #b ", lsl #16\n" \
    "pkhtb " #a ", " #b ", " #a ", asr #16\n"                                                \
    "qsub16 " #before ", r12, " #before "\n qsub16 " #a ", " #a ", r12\n"

KWS_LOOP int32_t largest_step(const uint32_t *pairs, size_t count)
{
    const int32_t first = pair_high(*pairs) - pair_low(*pairs);
    uint32_t lowest = 0, highest = 0;

    KWS_ASSEMBLY("1: ldm %[pair]!, {r3-r6}\n ldr r8, [%[pair]]\n"
                 KWS_FOUR_STEPS(r3, r4, r5) KWS_WIDEN_TWO(r3, r4)
                 KWS_FOUR_STEPS(r5, r6, r8) KWS_WIDEN_TWO(r5, r6)
                 KWS_UNTIL_LAST("%[pair]", "%[last]", "mov %[pair], %[last]\n")
                 : [pair] "+&r"(pairs), [lowest] "+&r"(lowest), [highest] "+&r"(highest)
                 : [last] "r"(pairs + count - 5)
                 : "r3", "r4", "r5", "r6", "r8", "r12", "cc", "memory");
    return larger(larger(larger(pair_low(highest), pair_high(highest)), first),
                  -smaller(smaller(pair_low(lowest), pair_high(lowest)), first));
}

/* `scale` leaves a pair's two numbers in r12 and in its own place; r8 and r9 are for that. Pairs
 * are taken from the last of the four, so that the one before is still whole. */
#define KWS_WEIGH(scale, pair, before, weights)           \
    scale(pair, before) "smulwb r12, r12, " #weights "\n" \
    "smulwt " #pair ", " #pair ", " #weights "\n pkhbt " #pair ", r12, " #pair ", lsl #16\n"
#define KWS_WINDOW_LOOP(scale, load_more, r8_value, r9_value)                                    \
    const uint32_t r8_start = r8_value, r9_start = r9_value;                                     \
    register const uint32_t *pair KWS_IN(r0, pairs), *weight KWS_IN(r1, weights);                \
    register uint32_t *point KWS_IN(r2, points);                                                 \
    register const uint32_t *last KWS_IN(r3, pairs + count - 4);                                 \
    register uint32_t factor KWS_IN(r8, r8_start), extra KWS_IN(r9, r9_start);                   \
    KWS_ASSEMBLY("mov lr, r3\n"                                                                  \
                 "1: ldr r10, [r1, #8]\n ldr r11, [r1, #12]\n" load_more                         \
                 "ldr r4, [r0, #4]\n ldr r5, [r0, #8]\n ldr r6, [r0, #12]\n ldr r3, [r0], #16\n" \
                 KWS_WEIGH(scale, r6, r5, r11) KWS_WEIGH(scale, r5, r4, r10)                     \
                 "ldr r11, [r1, #4]\n ldr r10, [r1], #16\n"                                      \
                 KWS_WEIGH(scale, r4, r3, r11) KWS_WEIGH(scale, r3, r9, r10)                     \
                 "stm r2!, {r3-r6}\n"                                                            \
                 KWS_UNTIL_LAST("r0", "lr", "subs r0, r3\n subs r1, r3\n subs r2, r3\n")         \
                 : "+r"(pair), "+r"(weight), "+r"(point), "+r"(last), "+r"(factor), "+r"(extra)  \
                 :                                                                               \
                 : "r4", "r5", "r6", "r10", "r11", "r12", "lr", "cc", "memory")

#define KWS_CENTRED(pair, before) \
    "smlabb r12, " #pair ", r8, r9\n smlatb " #pair ", " #pair ", r8, r9\n"

KWS_LOOP void window_samples(const uint32_t *pairs, size_t count, const uint32_t *weights,
                             int32_t gain, int32_t mean, uint32_t *points)
{
    KWS_WINDOW_LOOP(KWS_CENTRED, "", (uint32_t)gain, (uint32_t)(-mean * gain));
}

/* r8 is the pair of -gain and gain. */
#define KWS_STEPPED(pair, before)                                    \
    "smultb r12, " #before ", r8\n smlabt r12, " #pair ", r8, r12\n" \
    "smuad " #pair ", " #pair ", r8\n"

KWS_LOOP void window_steps(const uint32_t *pairs, size_t count, const uint32_t *weights,
                           int32_t gain, uint32_t *points)
{
    KWS_WINDOW_LOOP(KWS_STEPPED, "ldr r9, [r0, #-4]\n", (uint32_t)gain * 0xFFFFu + 0x10000u, 0);
}

/* (a - b) / 2 is (a + b) / 2 - b, which needs no third register. */
#define KWS_HALVE(a, b) "shadd16 " #a ", " #a ", " #b "\n ssub16 " #b ", " #a ", " #b "\n"
#define KWS_HALVE_TURNED(a, b) "shsax " #a ", " #a ", " #b "\n sasx " #b ", " #a ", " #b "\n"
#define KWS_HALVE_TWICE(a, b, c, d) \
    KWS_HALVE(a, c) KWS_HALVE(b, d) KWS_HALVE(a, b) KWS_HALVE_TURNED(c, d)

KWS_LOOP void halve(uint32_t *points, size_t count)
{
    uint32_t *upper = points + count;

    KWS_ASSEMBLY("1: ldm %0, {r3-r6}\n ldm %1, {r8-r11}\n"
                 KWS_HALVE(r3, r8) KWS_HALVE(r4, r9) KWS_HALVE(r5, r10) KWS_HALVE(r6, r11)
                 "stm %0!, {r3-r6}\n stm %1!, {r8-r11}\n cmp %0, %2\n bne 1b\n"
                 : "+&r"(points), "+&r"(upper)
                 : "r"(upper)
                 : "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "cc", "memory");
}

#define KWS_LOAD_TWO(first, second, at) \
    "ldr " #first ", [" #at "]\n ldr " #second ", [" #at ", #4]\n"
#define KWS_STORE_TWO(first, second, at, step) \
    "str " #second ", [" #at ", #4]\n str " #first ", [" #at "], #" #step "\n"

KWS_LOOP void halve_twice(uint32_t *points, size_t count)
{
    register uint32_t *a KWS_IN(r0, points), *b KWS_IN(r1, points + count);
    register uint32_t *c KWS_IN(r2, points + 2 * count), *d KWS_IN(r3, points + 3 * count);

    KWS_ASSEMBLY("mov lr, r1\n1:\n"
                 KWS_LOAD_TWO(r8, r4, r0) KWS_LOAD_TWO(r9, r5, r1)
                 KWS_LOAD_TWO(r10, r6, r2) KWS_LOAD_TWO(r11, r12, r3)
                 KWS_HALVE_TWICE(r8, r9, r10, r11) KWS_HALVE_TWICE(r4, r5, r6, r12)
                 KWS_STORE_TWO(r8, r4, r0, 8) KWS_STORE_TWO(r9, r5, r1, 8)
                 KWS_STORE_TWO(r10, r6, r2, 8) KWS_STORE_TWO(r11, r12, r3, 8)
                 "cmp r0, lr\n bne 1b\n"
                 : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
                 :
                 : "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

/* The points a to d come from r0 into r3 to r6, and the twiddles are in r8 to r10. r11 is a half,
 * for rounding. lr holds 16384 in its low half, and counts down in its high half. Two results are
 * sums of products; the other two are twice a + c or a - c, less those. */
#define KWS_BUTTERFLY(stride, spare, step)                                                         \
    "ldr r3, [r0]\n ldr r5, [r0, #2 * " #stride "]\n"                                              \
    "ldr r4, [r0, #" #stride "]\n ldr r6, [r0, #3 * " #stride "]\n"                                \
    "smlabb r12, r3, lr, r11\n smlatb r3, r3, lr, r11\n"                                           \
    "smlad r1, r5, r9, r12\n smlsdx r5, r9, r5, r3\n"                                              \
    "rsb r12, r1, r12, lsl #1\n smlsdx r7, r4, r8, r1\n"                                           \
    "rsb r3, r5, r3, lsl #1\n smlad " #spare ", r4, r8, r5\n"                                      \
    "smlad r7, r6, r10, r7\n smlsdx " #spare ", r10, r6, " #spare "\n"                             \
    "rsb r1, r7, r1, lsl #1\n rsb r5, " #spare ", r5, lsl #1\n"                                    \
    "pkhtb r1, r5, r1, asr #16\n smlad r5, r4, r8, r12\n"                                          \
    "pkhtb r7, " #spare ", r7, asr #16\n smlsdx r4, r8, r4, r3\n"                                  \
    "str r1, [r0, #" #stride "]\n smlsdx r5, r6, r10, r5\n smlad r4, r6, r10, r4\n"                \
    "rsb r12, r5, r12, lsl #1\n rsb r3, r4, r3, lsl #1\n"                                          \
    "pkhtb r5, r4, r5, asr #16\n pkhtb r3, r3, r12, asr #16\n"                                     \
    "str r5, [r0, #2 * " #stride "]\n str r3, [r0, #3 * " #stride "]\n str r7, [r0], #" #step "\n" \
    "subs lr, lr, #0x10000\n"
#define KWS_PASS(text)                                                     \
    KWS_ASSEMBLY("push {r2, r7}\n mov r11, #32768\n" text "pop {r2, r7}\n" \
                 : "+r"(point), "+r"(counter), "+r"(three)                 \
                 :                                                         \
                 : "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory")

/* Each stride has a loop of its own, which saves the registers that the twiddles need. Blocks are
 * taken from the last to the first, which is known by its twiddle. */
#define KWS_PASS_OF_BLOCKS(stride)                                     \
    KWS_PASS("mvn lr, #0xBF00\n bic lr, #0xFF\n"                       \
             "1: ldr r2, [sp]\n ldmdb r2!, {r8-r10}\n str r2, [sp]\n"  \
             "sub r0, #5 * " #stride "\n add lr, #" #stride " << 14\n" \
             "2:\n" KWS_BUTTERFLY(stride, r2, 4) "bpl 2b\n lsls r2, r8, #16\n bne 1b\n")

KWS_LOOP void fft_pass(uint32_t *points, size_t blocks, size_t quarter, const uint32_t *twiddles)
{
    const size_t skipped = quarter > 1 ? blocks : 0;
    const uintptr_t start = (uintptr_t)points + (quarter > 1 ? 4 * quarter * (4 * blocks + 1) : 0);
    register uintptr_t point KWS_IN(r0, start);
    register size_t counter KWS_IN(r1, (blocks - 1) << 16 | 16384);
    register const uint32_t *three KWS_IN(r2, twiddles + 3 * skipped);

    if (quarter > 16) {
        KWS_PASS_OF_BLOCKS(256);
    } else if (quarter > 4) {
        KWS_PASS_OF_BLOCKS(64);
    } else if (quarter > 1) {
        KWS_PASS_OF_BLOCKS(16);
    } else {
        KWS_PASS("mov lr, r1\n1: ldr r9, [r2, #4]\n ldr r10, [r2, #8]\n ldr r8, [r2], #12\n"
                 KWS_BUTTERFLY(4, r9, 16) "bpl 1b\n");
    }
}

/* As split_one; r11 is a half, for rounding. */
#define KWS_SPLIT(a, b, twiddle)                                                         \
    "ror " #b ", " #b ", #16\n sasx r12, " #a ", " #b "\n ssax " #a ", " #a ", " #b "\n" \
    "smlsdx " #b ", " #twiddle ", r12, r11\n smlad r12, " #twiddle ", r12, r11\n"        \
    "lsls " #b ", #2\n pkhtb r12, " #b ", r12, asr #14\n"                                \
    "ssub16 " #b ", " #a ", r12\n sadd16 " #a ", " #a ", r12\n"                          \
    "smuad " #b ", " #b ", " #b "\n smuad " #a ", " #a ", " #a "\n"

/* From both ends at once. Two points alone are computed twice, with the same result. */
KWS_LOOP void split(uint32_t *points, size_t count, const uint32_t *twiddles)
{
    register uint32_t *low KWS_IN(r0, points), *high KWS_IN(r1, points + count - 2);
    register const uint32_t *rising KWS_IN(r2, twiddles);
    register const uint32_t *falling KWS_IN(r3, twiddles + count / 2 - 1);

    KWS_ASSEMBLY("mov r11, #8192\n1:\n"
                 KWS_LOAD_TWO(r8, r5, r0) KWS_LOAD_TWO(r6, r4, r1)
                 "ldr r9, [r2], #4\n ldr r10, [r3], #-4\n"
                 KWS_SPLIT(r8, r4, r9) KWS_SPLIT(r6, r5, r10)
                 KWS_STORE_TWO(r8, r5, r0, 8) KWS_STORE_TWO(r6, r4, r1, -8)
                 "cmp r0, r1\n blo 1b\n"
                 : "+r"(low), "+r"(high), "+r"(rising), "+r"(falling)
                 :
                 : "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "cc", "memory");
}

KWS_LOOP uint32_t sum_segment(const uint32_t *even, const uint32_t *odd, const uint8_t **bins,
                              size_t twos, uint32_t *total)
{
    uint32_t low = 0, high = 0, first, second, first_weight, second_weight;

    KWS_ASSEMBLY("1: ldrb %6, [%0, #1]\n ldrb %7, [%0, #2]\n ldrb %8, [%0, #3]\n"
                 "ldrb %5, [%0], #4\n ldr %6, [%10, %6, lsl #2]\n ldr %5, [%9, %5, lsl #2]\n"
                 "add %1, %6\n umlal %2, %3, %6, %8\n add %1, %5\n umlal %2, %3, %5, %7\n"
                 "subs %4, #1\n bne 1b\n"
                 : "+&r"(*bins), "+&r"(*total), "+&r"(low), "+&r"(high), "+&r"(twos), "=&r"(first),
                   "=&r"(second), "=&r"(first_weight), "=&r"(second_weight)
                 : "r"(even), "r"(odd)
                 : "cc", "memory");
    return low >> 7 | high << 25;
}

KWS_LOOP void follow(uint32_t *levels, size_t count, const uint32_t *previous, uint32_t *next,
                     int32_t rise, int32_t fall)
{
    KWS_ASSEMBLY("1: ldr r4, [%0]\n ldr r5, [%2], #4\n subs r4, r5\n"
                 "ite gt\n mlagt r6, r4, %4, %6\n mulle r6, r4, %5\n"
                 "add r5, r5, r6, asr #14\n str r5, [%3], #4\n"
                 "add r4, %7\n usat r4, #16, r4\n cmp r4, %8\n it gt\n movgt r4, %8\n"
                 "str r4, [%0], #4\n subs %1, #1\n bne 1b\n"
                 : "+&r"(levels), "+&r"(count), "+&r"(previous), "+&r"(next)
                 : "r"(rise), "r"(fall), "r"(16383), "i"(KWS_BACKGROUND_LEVEL),
                   "i"(KWS_HIGHEST_LEVEL)
                 : "r4", "r5", "r6", "cc", "memory");
}

KWS_LOOP int32_t normalize(uint32_t *value)
{
    const int zeros = __builtin_clz(*value);

    *value <<= zeros;
    return 31 - zeros;
}
