/* Guards a stack that grows downwards. It needs no MPU, and finds an overflow after the fact. */
#ifndef APP_STACK_H
#define APP_STACK_H

#include <stddef.h>
#include <stdint.h>

/* The lowest part of the stack, which nothing may use. A frame that leaves more than this unwritten
 * can step over it unseen. */
#define APP_STACK_GUARD_BYTES 64

/* Paints the stack that the caller runs on, from its lowest address up. Without this call, there is
 * no guard. */
void app_stack_guard(uint32_t *lowest);

int app_stack_has_overflowed(void);

/* Above the guard, and never written so far. */
size_t app_stack_spare_bytes(void);

#endif
