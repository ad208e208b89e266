/* The loops of kws_frontend_plain.h for the Cortex-M0 and M0+. Included by kws_frontend_loops.h.
 *
 * They are assembly because compilers run out of the eight low registers and spill, which costs
 * half as much again. r7 may be the frame pointer, so a loop that needs it parks it in lr. */

#define KWS_THUMB_WITH_R7(text, ...) KWS_ASSEMBLY("mov lr, r7\n" text "mov r7, lr\n" __VA_ARGS__)

/* The pair in low becomes two numbers. */
#define KWS_UNPACK(low, high) "asrs " #high ", " #low ", #16\n sxth " #low ", " #low "\n"

/* (re, im) times the conjugate of the pair in twiddle. */
#define KWS_ROTATE(re, im, twiddle, sine, spare)                                        \
    KWS_UNPACK(twiddle, sine)                                                           \
    "movs " #spare ", " #im "\n muls " #spare ", " #sine "\n muls " #sine ", " #re "\n" \
    "muls " #re ", " #twiddle "\n muls " #im ", " #twiddle "\n"                         \
    "adds " #re ", " #re ", " #spare "\n subs " #im ", " #im ", " #sine "\n"

/* Stores a sum or difference without its lowest bits. */
#define KWS_STORE(operation, spare, a, b, bits, address)                     \
    #operation " " #spare ", " #a ", " #b "\n lsrs " #spare ", #" #bits "\n" \
    "strh " #spare ", " address "\n"

/* r0 runs up to r1, and prepare makes r5 and r6 of each pair. r2 and r3 keep the lowest and the
 * highest of those: sorting the two first leaves three comparisons, not four. */
#define KWS_WIDEN(low, high)                                \
    "cmp r2, " #low "\n ble 3f\n movs r2, " #low "\n3:\n"   \
    "cmp r3, " #high "\n bge 4f\n movs r3, " #high "\n4:\n" \
    "cmp r0, r1\n bne 1b\n"
#define KWS_RANGE_LOOP(prepare)                                             \
    "1: ldm r0!, {r5}\n" KWS_UNPACK(r5, r6) prepare "cmp r5, r6\n bgt 2f\n" \
    KWS_WIDEN(r5, r6) "b 5f\n2:\n" KWS_WIDEN(r6, r5) "5:\n"

/* Replaces the samples in r5 and r6 with the steps into them; r4 keeps the sample before. */
#define KWS_STEPS "subs r7, r5, r4\n movs r4, r6\n subs r6, r6, r5\n movs r5, r7\n"

/* PCM need not be aligned to words. */
#define KWS_TAKE(pair, offset)                                               \
    "ldrh " #pair ", [%1, #" #offset "]\n ldrh r6, [%1, #" #offset " + 2]\n" \
    "lsls r6, #16\n orrs " #pair ", r6\n"

KWS_LOOP void take_eight(uint32_t **to, const int16_t **pcm)
{
    KWS_ASSEMBLY(KWS_TAKE(r3, 0) KWS_TAKE(r4, 4) KWS_TAKE(r5, 8) "stm %0!, {r3-r5}\n"
                 KWS_TAKE(r3, 12) KWS_TAKE(r4, 16) KWS_TAKE(r5, 20) "stm %0!, {r3-r5}\n"
                 KWS_TAKE(r3, 24) KWS_TAKE(r4, 28) "stm %0!, {r3, r4}\n adds %1, #32\n"
                 : "+l"(*to), "+l"(*pcm)
                 :
                 : "r3", "r4", "r5", "r6", "cc", "memory");
}

KWS_LOOP void move_eight(uint32_t **to, const uint32_t **from)
{
    KWS_ASSEMBLY("ldm %1!, {r3-r6}\n stm %0!, {r3-r6}\n ldm %1!, {r3-r6}\n stm %0!, {r3-r6}\n"
                 : "+l"(*to), "+l"(*from)
                 :
                 : "r3", "r4", "r5", "r6", "memory");
}

KWS_LOOP range_t range_of_samples(const uint32_t *pairs, size_t count)
{
    register const uint32_t *pair KWS_IN(r0, pairs), *end KWS_IN(r1, pairs + count);
    register int32_t lowest KWS_IN(r2, INT16_MAX), highest KWS_IN(r3, INT16_MIN);
    register int32_t sum KWS_IN(r4, 0);

    KWS_ASSEMBLY(KWS_RANGE_LOOP("adds r4, r5\n adds r4, r6\n")
                 : "+l"(pair), "+l"(end), "+l"(lowest), "+l"(highest), "+l"(sum)
                 :
                 : "r5", "r6", "cc", "memory");
    return (range_t){lowest, highest, sum};
}

KWS_LOOP int32_t largest_step(const uint32_t *pairs, size_t count)
{
    const int32_t first = pair_low(pairs[0]);
    register const uint32_t *pair KWS_IN(r0, pairs), *end KWS_IN(r1, pairs + count);
    register int32_t lowest KWS_IN(r2, 0), highest KWS_IN(r3, 0);
    register int32_t before KWS_IN(r4, first);

    KWS_THUMB_WITH_R7(KWS_RANGE_LOOP(KWS_STEPS),
                      : "+l"(pair), "+l"(end), "+l"(lowest), "+l"(highest), "+l"(before)
                      :
                      : "r5", "r6", "lr", "cc", "memory");
    return larger(highest, -lowest);
}

/* Pairs at r0 up to r5, weights at r1, points at r2, the gain in r3; r4 is for prepare. */
#define KWS_WINDOW_LOOP(prepare, r4_value)                                                \
    register const uint32_t *pair KWS_IN(r0, pairs), *weight KWS_IN(r1, weights);         \
    register uint32_t *point KWS_IN(r2, points);                                          \
    register int32_t factor KWS_IN(r3, gain), extra KWS_IN(r4, r4_value);                 \
    register const uint32_t *end KWS_IN(r5, pairs + count);                               \
    KWS_THUMB_WITH_R7("mov r12, r5\n"                                                     \
                      "1: ldm r0!, {r5}\n" KWS_UNPACK(r5, r6) prepare                     \
                      "ldrh r7, [r1]\n muls r5, r3\n muls r5, r7\n"                       \
                      "ldrh r7, [r1, #2]\n muls r6, r3\n muls r6, r7\n adds r1, #4\n"     \
                      "lsrs r5, #16\n lsrs r6, #16\n lsls r6, #16\n orrs r5, r6\n"        \
                      "stm r2!, {r5}\n cmp r0, r12\n bne 1b\n",                           \
                      : "+l"(pair), "+l"(weight), "+l"(point), "+l"(factor), "+l"(extra), \
                        "+l"(end)                                                         \
                      :                                                                   \
                      : "r6", "r12", "lr", "cc", "memory")

KWS_LOOP void window_samples(const uint32_t *pairs, size_t count, const uint32_t *weights,
                             int32_t gain, int32_t mean, uint32_t *points)
{
    KWS_WINDOW_LOOP("subs r5, r4\n subs r6, r4\n", mean);
}

KWS_LOOP void window_steps(const uint32_t *pairs, size_t count, const uint32_t *weights,
                           int32_t gain, uint32_t *points)
{
    KWS_WINDOW_LOOP(KWS_STEPS, 0);
}

/* Both halves at once. With 32768 added to each number, which r2 does, no borrow crosses between
 * them. (a - b) / 2 is (a ^ b) / 2 - ((a ^ b) & b), and (a + b) / 2 is b more. It replaces a. */
#define KWS_HALVE(a, b, difference)                                                   \
    "eors " #a ", " #b "\n eors " #b ", r2\n lsrs " #difference ", " #a ", #1\n"      \
    "orrs " #difference ", r2\n ands " #a ", " #b "\n subs " #difference ", " #a "\n" \
    "adds " #a ", " #b ", " #difference "\n subs " #a ", r2\n eors " #a ", r2\n"      \
    "eors " #difference ", r2\n"

KWS_LOOP void halve(uint32_t *points, size_t count)
{
    register uint32_t *a KWS_IN(r0, points), *b KWS_IN(r1, points + count);
    register uint32_t signs KWS_IN(r2, 0x80008000u);

    KWS_THUMB_WITH_R7("mov r12, r1\n"
                      "1: ldm r0!, {r3, r4}\n ldm r1!, {r6, r7}\n subs r0, #8\n subs r1, #8\n"
                      KWS_HALVE(r3, r6, r5) KWS_HALVE(r4, r7, r6)
                      "stm r0!, {r3, r4}\n stm r1!, {r5, r6}\n cmp r0, r12\n bne 1b\n",
                      : "+l"(a), "+l"(b)
                      : "l"(signs)
                      : "r3", "r4", "r5", "r6", "r12", "lr", "cc", "memory");
}

/* The same with -i b, which is in r4 and r5. */
KWS_LOOP void halve_turned(uint32_t *points, size_t count)
{
    register uint32_t *a KWS_IN(r0, points), *b KWS_IN(r1, points + count);

    KWS_ASSEMBLY("mov r12, r1\n"
                 "1: ldr r2, [r0]\n" KWS_UNPACK(r2, r3) "ldr r5, [r1]\n" KWS_UNPACK(r5, r4)
                 "adds r2, r4\n asrs r2, #1\n strh r2, [r0]\n subs r2, r4\n strh r2, [r1]\n"
                 "subs r3, r5\n asrs r3, #1\n strh r3, [r0, #2]\n"
                 "adds r3, r5\n strh r3, [r1, #2]\n"
                 "adds r0, #4\n adds r1, #4\n cmp r0, r12\n bne 1b\n"
                 : "+l"(a), "+l"(b)
                 :
                 : "r2", "r3", "r4", "r5", "r12", "cc", "memory");
}

KWS_LOOP void halve_twice(uint32_t *points, size_t count)
{
    halve(points, 2 * count);
    halve(points, count);
    halve_turned(points + 2 * count, count);
}

/* A butterfly's results, from a + c in r7 and r3, b + d in r5 and r6, a - c in r1 and r2, and
 * -i (b - d) in r12 and r11. */
#define KWS_STORE_FOUR(bits)                                                                \
    KWS_STORE(adds, r4, r7, r5, bits, "[r0]") KWS_STORE(adds, r4, r3, r6, bits, "[r0, #2]") \
    "mov r4, r0\n add r4, r8\n"                                                             \
    KWS_STORE(subs, r7, r7, r5, bits, "[r4]") KWS_STORE(subs, r7, r3, r6, bits, "[r4, #2]") \
    "add r4, r8\n mov r5, r11\n mov r6, r12\n"                                              \
    KWS_STORE(adds, r7, r1, r6, bits, "[r4]") KWS_STORE(adds, r7, r2, r5, bits, "[r4, #2]") \
    "add r4, r8\n"                                                                          \
    KWS_STORE(subs, r7, r1, r6, bits, "[r4]") KWS_STORE(subs, r7, r2, r5, bits, "[r4, #2]")

/* The first block's twiddles are 1, so it needs no multiplies. */
#define KWS_FIRST_BLOCK                                                                           \
    "adds r3, r0, r1\n mov r10, r3\n"                                                             \
    "3: mov r7, r8\n adds r3, r0, r7\n lsls r7, #1\n ldr r1, [r3]\n ldr r3, [r3, r7]\n"           \
    KWS_UNPACK(r1, r2) KWS_UNPACK(r3, r4)                                                         \
    "adds r5, r1, r3\n subs r3, r1\n mov r11, r3\n adds r6, r2, r4\n subs r2, r4\n mov r12, r2\n" \
    "ldr r1, [r0, r7]\n ldr r3, [r0]\n" KWS_UNPACK(r1, r2) KWS_UNPACK(r3, r4)                     \
    "adds r3, #2\n adds r4, #2\n"                                                                 \
    "adds r7, r3, r1\n subs r1, r3, r1\n adds r3, r4, r2\n subs r2, r4, r2\n"                     \
    KWS_STORE_FOUR(2) "adds r0, #4\n cmp r0, r10\n bne 3b\n"

/* Blocks are taken from the last to the first, which is known by its twiddle: that saves a
 * register. r8 is a quarter in bytes, r9 the block's twiddles, r10 the end of its first quarter. */
KWS_LOOP void fft_pass(uint32_t *points, size_t blocks, size_t quarter, const uint32_t *twiddles)
{
    register uint32_t *point KWS_IN(r0, points + 4 * quarter * (blocks - 1));
    register size_t stride KWS_IN(r1, 4 * quarter);
    register const uint32_t *three KWS_IN(r2, twiddles + 3 * (blocks - 1));

    KWS_THUMB_WITH_R7(
        "mov r8, r1\n"
        "1: mov r9, r2\n adds r1, r0\n mov r10, r1\n"
        /* b and d, rotated; their sum stays in r5 and r6, and -i (b - d) in r12 and r11 */
        "2: mov r7, r8\n adds r6, r0, r7\n lsls r7, #1\n ldr r1, [r6]\n"
        "mov r5, r9\n ldr r3, [r5]\n ldr r5, [r5, #8]\n ldr r6, [r6, r7]\n"
        KWS_UNPACK(r1, r2) KWS_ROTATE(r1, r2, r3, r4, r7)
        KWS_UNPACK(r6, r4) KWS_ROTATE(r6, r4, r5, r3, r7)
        "adds r7, r2, r6\n mov r11, r7\n subs r7, r1, r4\n mov r12, r7\n"
        "subs r5, r6, r2\n adds r6, r1, r4\n"
        /* a, and c rotated; their sum goes to r7 and r3, their difference to r1 and r2 */
        "mov r1, r8\n lsls r1, #1\n ldr r1, [r0, r1]\n mov r3, r9\n ldr r3, [r3, #4]\n"
        KWS_UNPACK(r1, r2) KWS_ROTATE(r1, r2, r3, r4, r7)
        "ldr r3, [r0]\n" KWS_UNPACK(r3, r4)
        "adds r3, #2\n adds r4, #2\n lsls r3, #14\n lsls r4, #14\n"
        "adds r7, r3, r1\n subs r1, r3, r1\n adds r3, r4, r2\n subs r2, r4, r2\n"
        KWS_STORE_FOUR(16) "adds r0, #4\n cmp r0, r10\n bne 2b\n"
        "mov r1, r8\n lsls r3, r1, #2\n subs r0, r1\n subs r0, r3\n"
        "mov r2, r9\n subs r2, #12\n ldrh r3, [r2]\n cmp r3, #0\n bne 1b\n" KWS_FIRST_BLOCK,
        : "+l"(point), "+l"(stride), "+l"(three)
        :
        : "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

/* r8 is the next twiddle, r9 the end, r10 a half for rounding, r12 the even samples' real part. */
KWS_LOOP void split(uint32_t *points, size_t count, const uint32_t *twiddles)
{
    register uint32_t *low KWS_IN(r0, points), *mirror KWS_IN(r1, points + count);
    register const uint32_t *twiddle KWS_IN(r2, twiddles);

    KWS_THUMB_WITH_R7(
        "mov r8, r2\n mov r9, r1\n subs r1, #4\n movs r2, #1\n lsls r2, #13\n mov r10, r2\n"
        "1: ldr r2, [r0]\n ldr r4, [r1]\n" KWS_UNPACK(r2, r3) KWS_UNPACK(r4, r5)
        "adds r6, r2, r4\n mov r12, r6\n subs r6, r3, r5\n adds r5, r3\n subs r3, r2, r4\n"
        "mov r4, r8\n ldm r4!, {r2}\n mov r8, r4\n" KWS_ROTATE(r3, r5, r2, r4, r7)
        "add r3, r10\n asrs r3, #14\n add r5, r10\n asrs r4, r5, #14\n mov r2, r12\n"
        "adds r5, r2, r3\n muls r5, r5\n adds r7, r6, r4\n muls r7, r7\n"
        "adds r5, r7\n str r5, [r0]\n"
        "subs r5, r2, r3\n muls r5, r5\n subs r7, r6, r4\n muls r7, r7\n"
        "adds r5, r7\n str r5, [r1]\n"
        "adds r0, #8\n subs r1, #8\n cmp r0, r9\n bne 1b\n",
        : "+l"(low), "+l"(mirror), "+l"(twiddle)
        :
        : "r3", "r4", "r5", "r6", "r8", "r9", "r10", "r12", "lr", "cc", "memory");
}

/* The total, the coarse sum and the fine one grow in r8, r9 and r3. */
#define KWS_ADD_BIN(power, offset)                                           \
    "ldrb r4, [r0, #" #offset "]\n lsls r4, #2\n ldr r4, [" #power ", r4]\n" \
    "ldrb r5, [r0, #" #offset " + 2]\n add r8, r4\n"                         \
    "lsrs r6, r4, #7\n muls r6, r5\n add r9, r6\n muls r4, r5\n adds r3, r4\n"

KWS_LOOP uint32_t sum_segment(const uint32_t *even, const uint32_t *odd, const uint8_t **bins,
                              size_t twos, uint32_t *total)
{
    register const uint8_t *two KWS_IN(r0, *bins);
    register const uint32_t *evens KWS_IN(r1, even), *odds KWS_IN(r2, odd);
    register uint32_t fine KWS_IN(r3, 0), plain KWS_IN(r4, *total);
    register uintptr_t end_then_coarse KWS_IN(r5, (uintptr_t)(*bins + 4 * twos));

    KWS_ASSEMBLY("mov r8, r4\n mov r9, r3\n mov r12, r5\n1:\n"
                 KWS_ADD_BIN(r1, 0) KWS_ADD_BIN(r2, 1)
                 "adds r0, #4\n cmp r0, r12\n bne 1b\n mov r4, r8\n mov r5, r9\n"
                 : "+l"(two), "+l"(fine), "+l"(plain), "+l"(end_then_coarse)
                 : "l"(evens), "l"(odds)
                 : "r6", "r8", "r9", "r12", "cc", "memory");
    *bins = two;
    *total = plain;
    return joined(end_then_coarse, fine);
}

/* r8 is -rise, so that its steps round up. r9 is fall, r10 the highest level, and r12 the end. */
KWS_LOOP void follow(uint32_t *levels, size_t count, const uint32_t *previous, uint32_t *next,
                     int32_t rise, int32_t fall)
{
    register uint32_t *level KWS_IN(r0, levels), *to KWS_IN(r1, next);
    register const uint32_t *from KWS_IN(r2, previous), *end KWS_IN(r3, levels + count);
    register int32_t up KWS_IN(r4, -rise), down KWS_IN(r5, fall);

    KWS_ASSEMBLY("mov r12, r3\n mov r8, r4\n mov r9, r5\n"
                 "movs r3, %6\n lsls r3, #8\n mov r10, r3\n movs r3, %7\n lsls r3, #8\n"
                 "1: ldm r2!, {r4}\n ldr r5, [r0]\n subs r5, r4\n bgt 2f\n"
                 "mov r6, r9\n muls r6, r5\n asrs r6, #14\n adds r4, r6\n"
                 "adds r5, r3\n bpl 3f\n movs r5, #0\n b 3f\n"
                 "2: mov r6, r8\n muls r6, r5\n asrs r6, #14\n subs r4, r6\n"
                 "adds r5, r3\n cmp r5, r10\n ble 3f\n mov r5, r10\n"
                 "3: stm r1!, {r4}\n stm r0!, {r5}\n cmp r0, r12\n bne 1b\n"
                 : "+l"(level), "+l"(to), "+l"(from), "+l"(end), "+l"(up), "+l"(down)
                 : "i"(KWS_HIGHEST_LEVEL >> 8), "i"(KWS_BACKGROUND_LEVEL >> 8)
                 : "r6", "r8", "r9", "r10", "r12", "cc", "memory");
}

#define KWS_SHIFT_UP(bits) \
    "lsrs %2, %0, #32 - " #bits "\n bne 1f\n lsls %0, #" #bits "\n subs %1, #" #bits "\n1:\n"

KWS_LOOP int32_t normalize(uint32_t *value)
{
    int32_t top = 31, unused;

    KWS_ASSEMBLY(KWS_SHIFT_UP(16) KWS_SHIFT_UP(8) KWS_SHIFT_UP(4) KWS_SHIFT_UP(2) KWS_SHIFT_UP(1)
                 : "+l"(*value), "+l"(top), "=&l"(unused)
                 :
                 : "cc");
    return top;
}
