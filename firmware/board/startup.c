/* Start-up for any Cortex-M: prepare memory, run main, and report its status. */
#include <stdint.h>

#include "board.h"

#define SEMIHOSTING_WRITE_STRING 0x04u
#define SEMIHOSTING_EXIT_WITH_STATUS 0x20u
#define SEMIHOSTING_APPLICATION_EXIT 0x20026u

/* From the linker script. */
extern uint32_t link_stack_top[];
extern uint32_t link_board_data_start[], link_board_data_end[], link_board_data_load[];
extern uint32_t link_data_start[], link_data_end[], link_data_load[];
extern uint32_t link_bss_start[], link_bss_end[];

int main(void);

static void semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text)
{
    semihost(SEMIHOSTING_WRITE_STRING, text);
}

void board_exit(int status)
{
    const uint32_t reason[2] = {SEMIHOSTING_APPLICATION_EXIT, (uint32_t)status};
    semihost(SEMIHOSTING_EXIT_WITH_STATUS, reason);
    for (;;) {
    }
}

/* Volatile, here and below, or a compiler may call a memcpy or memset that is not linked. */
static void copy_words(volatile uint32_t *to, const uint32_t *end, const uint32_t *from)
{
    while (to < end) {
        *to++ = *from++;
    }
}

void board_reset(void)
{
    volatile uint32_t *word = link_bss_start;

#ifdef __ARM_FEATURE_MVE
    *(volatile uint32_t *)0xE000ED88u |= 0xFu << 20; /* CPACR: turns Helium on */
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    copy_words(link_board_data_start, link_board_data_end, link_board_data_load);
    copy_words(link_data_start, link_data_end, link_data_load);
    while ((uintptr_t)word < (uintptr_t)link_bss_end) {
        *word++ = 0;
    }
    board_exit(main());
}

static void board_fault(void)
{
    board_print("processor fault\n");
    board_exit(BOARD_FAULT_STATUS);
}

/* Only the core's own exceptions: nothing here enables a peripheral's interrupt. */
#define FAULT ((uintptr_t)board_fault)
__attribute__((section(".vectors"), used)) static const uintptr_t board_vectors[16] = {
    (uintptr_t)link_stack_top, (uintptr_t)board_reset,
    FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT, FAULT,
};
