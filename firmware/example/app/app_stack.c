#include "app_stack.h"

#define PAINT 0xA5A5A5A5u /* as FreeRTOS paints, so that its own check still works */
#define GUARD_WORDS (APP_STACK_GUARD_BYTES / 4)
#define OWN_FRAME_BYTES 128 /* more than the painter has below its local variable */

static volatile uint32_t *stack;
static size_t painted_words;

void app_stack_guard(uint32_t *lowest)
{
    volatile char here = 0;

    stack = lowest;
    painted_words = 0;
    while ((uintptr_t)&stack[painted_words] + OWN_FRAME_BYTES < (uintptr_t)&here) {
        stack[painted_words++] = PAINT;
    }
}

static size_t clean_words(size_t most)
{
    size_t count = 0;

    while (count < most && count < painted_words && stack[count] == PAINT) {
        ++count;
    }
    return count;
}

int app_stack_has_overflowed(void)
{
    return stack && clean_words(GUARD_WORDS) < GUARD_WORDS;
}

size_t app_stack_spare_bytes(void)
{
    const size_t words = clean_words(painted_words);

    return words > GUARD_WORDS ? 4 * (words - GUARD_WORDS) : 0;
}
