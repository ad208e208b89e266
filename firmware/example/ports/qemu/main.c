/* The port for bare metal. On a real board, a DMA replaces the microphone, and a UART the log. */
#include "app.h"
#include "app_audio.h"
#include "app_stack.h"
#include "machine.h"
#include "platform.h"
#include "drills.h"

/* WFI also wakes for an interrupt that is masked. One that comes between the test and the WFI
 * therefore ends the sleep, where unmasked it would have run first and been slept through. */
static int sleep_until_interrupt(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    if (!app_audio_is_waiting()) {
        __asm__ volatile("dsb\n wfi" ::: "memory");
    }
    __asm__ volatile("cpsie i\n isb" ::: "memory");
    return !microphone_has_ended();
}

const platform_t app_platform = {
    .start_audio = microphone_start,
    .sleep = sleep_until_interrupt,
    .clock_us = machine_clock_us,
    .log = drills_print_as_uart,
};

int main(void)
{
    app_stack_guard(link_stack_limit);
    machine_start();
    drills_read();
    microphone_open(drills.rate, !drills.dump, app_audio_filled);

    app_start(drills_on_keyword);
    if (drills.dump) {
        app_dump(NULL, drills.burst * KWS_BLOCK_SAMPLES, drills.dump);
    }
    if (!app_run()) {
        return STACK_OVERFLOW_STATUS;
    }
    app_log_totals();
    return 0;
}
