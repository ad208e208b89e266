/* What stands in for a board in QEMU: its timers, and a microphone that plays a file. */
#ifndef MACHINE_H
#define MACHINE_H

#include <stddef.h>
#include <stdint.h>

enum { STACK_OVERFLOW_STATUS = 1, BAD_INPUT_STATUS = 2 };
enum { SEMIHOSTING_OPEN = 0x01, SEMIHOSTING_READ = 0x06, SEMIHOSTING_COMMAND_LINE = 0x15 };

/* From the linker script. */
extern uint32_t link_stack_limit[];

/* Starts the clock, and an interrupt each millisecond that calls microphone_tick. */
void machine_start(void);
uint32_t machine_clock_us(void);
int machine_semihost(int operation, uintptr_t first, uintptr_t second, uintptr_t third);

/* Opens input.wav, or exits with the reason. It will play at `rate_hz`, and call `interrupt`. */
void microphone_open(uint32_t rate_hz, int closing_silence, void (*interrupt)(unsigned half));
void microphone_start(int16_t *buffer, size_t samples);
void microphone_tick(void);
int microphone_has_ended(void);

#endif
