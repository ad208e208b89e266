#include "kws_kernels.h"

enum { COUNTDOWN, PHASE, HEADER_WORDS };

/* Upwards, so `to` may overlap `from` from below. Gives the end of what it wrote. */
KWS_LOOP uint32_t *copy_words(uint32_t *to, const uint32_t *from, size_t count)
{
#if defined(KWS_HELIUM) || defined(KWS_NEON)
    typedef uint32_t burst_t __attribute__((vector_size(16), aligned(4), may_alias));

    KWS_ROLLED
    for (; count >= 4; count -= 4, to += 4, from += 4) {
        *(burst_t *)to = *(const burst_t *)from;
    }
    KWS_ROLLED
    while (count--) {
        *(volatile uint32_t *)to++ = *from++; /* volatile, or the compiler calls memmove */
    }
#elif defined(KWS_ARMV6M) || defined(KWS_ARM_DSP)
    KWS_ASSEMBLY("subs %2, #4\n bcc 2f\n"
                 "1: ldm %1!, {r3, r4, r5, r6}\n stm %0!, {r3, r4, r5, r6}\n subs %2, #4\n bcs 1b\n"
                 "2: adds %2, #4\n beq 4f\n"
                 "3: ldm %1!, {r3}\n stm %0!, {r3}\n subs %2, #1\n bne 3b\n4:\n"
                 : "+l"(to), "+l"(from), "+l"(count)
                 :
                 : "r3", "r4", "r5", "r6", "cc", "memory");
#else
    KWS_ROLLED
    while (count--) {
        *to++ = *from++;
    }
#endif
    return to;
}

void kws_forget(const kws_history_t *history, uint32_t *state)
{
    const uint32_t zeros = history->zero * 0x00010001u;
    uint32_t *word = state + HEADER_WORDS;
    const size_t rows = (size_t)history->phases * history->taps;
    const uint32_t *const end = word + rows * history->row_words + history->border_words;

    state[COUNTDOWN] = history->first;
    state[PHASE] = 0;
    KWS_ROLLED
    do {
        *word++ = zeros;
    } while (word != end);
}

const uint32_t *kws_remember(const kws_history_t *history, uint32_t *state, const uint32_t *frame)
{
    const size_t row_words = history->row_words;
    const size_t window_words = history->taps * row_words;
    uint32_t *const window = state + HEADER_WORDS + state[PHASE] * window_words;
    /* Sliding costs little beside the layer's multiplies, and spares every kernel a ring index. */
    uint32_t *word = copy_words(window, window + row_words, window_words - row_words);

    if (frame) {
        const size_t words = history->frame_bytes / 4u;
        size_t bytes = history->frame_bytes % 4u;
        uint8_t *const tail = (uint8_t *)copy_words(word + history->border_words, frame, words);

        frame += words;
        KWS_ROLLED
        while (bytes--) {
            tail[bytes] = ((const uint8_t *)frame)[bytes];
        }
    } else {
        KWS_ROLLED
        for (; word != window + window_words; ++word) {
            *word = history->zero * 0x00010001u;
        }
    }
    if (++state[PHASE] == history->phases) {
        state[PHASE] = 0;
    }
    if (--state[COUNTDOWN]) {
        return NULL;
    }
    state[COUNTDOWN] = history->stride;
    return window;
}
