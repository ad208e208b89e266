/* A kernel of one task, which runs on the stack that it was given, and a board whose microphone is
 * standard input. With an argument, the first keyword spoils the lowest word of that stack. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "FreeRTOS.h"
#include "freertos_task.h"
#include "task.h"

static ucontext_t idle, running;
static TaskHandle_t only_task;
static void (*task_body)(void *);
static int16_t *halves;

static void enter(void)
{
    task_body(NULL);
}

TaskHandle_t xTaskCreateStatic(void (*body)(void *), const char *name, uint32_t stack_words,
                               void *argument, UBaseType_t priority, StackType_t *stack,
                               StaticTask_t *control_block)
{
    assert(name && !argument && priority == 3);
    only_task = control_block;
    task_body = body;
    getcontext(&running);
    running.uc_stack.ss_sp = stack;
    running.uc_stack.ss_size = stack_words * sizeof *stack;
    makecontext(&running, enter, 0);
    swapcontext(&idle, &running);
    return only_task;
}

TaskHandle_t xTaskGetCurrentTaskHandle(void)
{
    return only_task;
}

uint32_t ulTaskNotifyTake(BaseType_t clears, TickType_t ticks)
{
    assert(clears && ticks == portMAX_DELAY);
    while (!only_task->notifications) {
        swapcontext(&running, &idle);
    }
    only_task->notifications = 0;
    return 1;
}

void vTaskNotifyGiveFromISR(TaskHandle_t task, BaseType_t *has_woken)
{
    ++task->notifications;
    *has_woken = pdTRUE;
}

void portYIELD_FROM_ISR(BaseType_t has_woken)
{
    if (has_woken) {
        swapcontext(&idle, &running);
    }
}

void board_start_audio(int16_t *buffer, size_t samples)
{
    assert(samples == 2 * KWS_BLOCK_SAMPLES);
    halves = buffer;
}

uint32_t board_clock_us(void)
{
    return 0;
}

void board_print(const char *line)
{
    fputs(line, stdout);
}

void board_restart(void)
{
    exit(3);
}

static void spoil(const kws_event_t *event)
{
    *(uint32_t *)running.uc_stack.ss_sp = (uint32_t)event->label;
}

int main(int count, char **arguments)
{
    unsigned half;

    (void)arguments;
    app_task_create(3, count > 1 ? spoil : NULL);
    for (half = 0; fread(halves + half * KWS_BLOCK_SAMPLES, 2 * KWS_BLOCK_SAMPLES, 1, stdin); half ^= 1) {
        app_task_filled_from_isr(half);
    }
    return 0;
}
