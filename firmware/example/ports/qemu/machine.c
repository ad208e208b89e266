#include "machine.h"

#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xE000E010u)
#define SYSTICK_RELOAD REGISTER(0xE000E014u)
#define SYSTICK_VALUE REGISTER(0xE000E018u)
#define FAULT_STATUS REGISTER(0xE000ED28u)
#define STACK_LIMIT_FAULT (1u << 20)

/* The Makefile gives CORE_MHZ, and for the MPS boards their FPGA's registers and its clock. */
#ifdef FPGA
#define FPGA_COUNTER REGISTER(FPGA + 0x18)
#define FPGA_PRESCALE REGISTER(FPGA + 0x1C)
#else
#define NRF_TIMER(offset) REGISTER(0x40008000u + (offset))
enum { START = 0x000, CAPTURE = 0x040, BIT_MODE = 0x508, PRESCALER = 0x510, CAPTURED = 0x540 };
#endif

extern uint32_t link_stack_top[];
void board_reset(void);

void machine_start(void)
{
#ifdef __ARM_ARCH_8M_MAIN__
    /* These cores can stop an overflow before it does harm. */
    __asm__ volatile("msr msplim, %0" : : "r"(link_stack_limit));
#endif
#ifdef FPGA
    FPGA_PRESCALE = FPGA_MHZ - 1;
#else
    NRF_TIMER(BIT_MODE) = 3;  /* 32 bits */
    NRF_TIMER(PRESCALER) = 4; /* 1 MHz */
    NRF_TIMER(START) = 1;
#endif
    SYSTICK_RELOAD = CORE_MHZ * 1000 - 1;
    SYSTICK_VALUE = 0;
    SYSTICK_CONTROL = 7; /* on, with its interrupt, on the core's clock */
}

uint32_t machine_clock_us(void)
{
#ifdef FPGA
    return FPGA_COUNTER;
#else
    NRF_TIMER(CAPTURE) = 1;
    return NRF_TIMER(CAPTURED);
#endif
}

int machine_semihost(int operation, uintptr_t first, uintptr_t second, uintptr_t third)
{
    uintptr_t arguments[3] = {first, second, third};
    register int r0 __asm__("r0") = operation;
    register uintptr_t *r1 __asm__("r1") = arguments;

    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

__attribute__((used)) static void report_fault(void)
{
#ifdef __ARM_ARCH_8M_MAIN__
    if (FAULT_STATUS & STACK_LIMIT_FAULT) {
        board_print("stack overflow, stopped by MSPLIM\n");
        board_exit(STACK_OVERFLOW_STATUS);
    }
#endif
    board_print("processor fault\n");
    board_exit(BOARD_FAULT_STATUS);
}

/* The stack may be what failed, so the report starts a new one. */
__attribute__((naked)) static void on_fault(void)
{
    __asm__("ldr r0, =link_stack_top\n mov sp, r0\n bl report_fault\n .ltorg");
}

/* The core boots from this table, and not from that of startup.c, which has no timer. */
__attribute__((section(".machine_vectors"), used)) static const uintptr_t vectors[] = {
    [0] = (uintptr_t)link_stack_top,
    [1] = (uintptr_t)board_reset,
    [3] = (uintptr_t)on_fault, /* HardFault, which every other fault becomes unless enabled */
    [15] = (uintptr_t)microphone_tick,
};
