#include "drills.h"

#include "app_divide.h"
#include "board.h"
#include "machine.h"

#define LARGEST_OPTION 100000000u

drills_t drills = {.baud = 921600, .rate = KWS_SAMPLE_RATE_HZ};

static const struct {
    const char *name;
    uint32_t *value;
} options[] = {
    {"baud=", &drills.baud},   {"rate=", &drills.rate}, {"dump=", &drills.dump},
    {"burst=", &drills.burst}, {"stall=", &drills.stall}, {"mask=", &drills.mask},
    {"stack=", &drills.stack},
};

/* Returns what follows the option, or NULL. */
static const char *take_option(const char *text)
{
    size_t option;

    for (option = 0; option != sizeof options / sizeof *options; ++option) {
        const char *name = options[option].name, *rest = text;
        uint32_t value = 0;

        while (*name && *name == *rest) {
            ++name, ++rest;
        }
        while (!*name && *rest >= '0' && *rest <= '9' && value <= LARGEST_OPTION) {
            value = 10 * value + (uint32_t)(*rest++ - '0');
        }
        if (!*name && rest[-1] != '=' && value <= LARGEST_OPTION && (!*rest || *rest == ' ')) {
            *options[option].value = value;
            return rest;
        }
    }
    return NULL;
}

void drills_read(void)
{
    char command[160];
    const char *text = command;

    if (machine_semihost(SEMIHOSTING_COMMAND_LINE, (uintptr_t)command, sizeof command, 0)) {
        text = NULL;
    }
    while (text && *text && *text != ' ') { /* the image's name */
        ++text;
    }
    while (text && *text) {
        text = take_option(text + 1);
    }
    if (!text || !drills.baud || !drills.rate) {
        board_print("OPTIONS takes NAME=NUMBER: baud, rate, dump, burst, stall, mask, stack.\n");
        board_exit(BAD_INPUT_STATUS);
    }
}

static void wait_until(uint32_t time_us)
{
    while ((int32_t)(time_us - machine_clock_us()) > 0) {
        volatile int turns;

        __asm__ volatile("wfi");
        for (turns = 0; turns != 1000; ++turns) { /* for QEMU is slow to read a timer */
        }
    }
}

__attribute__((noinline)) static uint32_t use_stack(uintptr_t down_to)
{
    volatile uint32_t word = 1;

    return (uintptr_t)&word > down_to ? use_stack(down_to) + word : word;
}

void drills_on_keyword(const kws_event_t *event)
{
    wait_until(machine_clock_us() + 1000 * drills.stall);
    if (drills.mask) {
        __asm__ volatile("cpsid i" ::: "memory");
        wait_until(machine_clock_us() + 1000 * drills.mask);
        __asm__ volatile("cpsie i" ::: "memory");
    }
    if (drills.stack) {
        use_stack((uintptr_t)&event - drills.stack);
    }
    drills.stall = drills.mask = drills.stack = 0;
}

/* It waits as long as the line takes at ten bits a character, less a millisecond for a FIFO. */
void drills_print_as_uart(const char *line)
{
    static uint32_t sent_at_us;
    const uint32_t now_us = machine_clock_us();
    uint64_t duration_us = 0;

    board_print(line);
    while (*line++) {
        duration_us += 10 * 1000000;
    }
    app_divide(&duration_us, drills.baud);
    sent_at_us = (sent_at_us - now_us <= 1000 ? sent_at_us : now_us) + (uint32_t)duration_us;
    wait_until(sent_at_us - 1000);
}
