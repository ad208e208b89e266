#include "freertos_task.h"

#include "FreeRTOS.h"
#include "task.h"

#include "app_audio.h"
#include "app_stack.h"
#include "platform.h"

/* Beyond the library's: the application, the guard, a saved context, your log and your callback. */
#ifndef APP_TASK_OWN_STACK_BYTES
#define APP_TASK_OWN_STACK_BYTES 1280
#endif
#define STACK_BYTES (KWS_STACK_BYTES + APP_TASK_OWN_STACK_BYTES)

static uint32_t stack[STACK_BYTES / sizeof(uint32_t)];
static StaticTask_t control_block;
static TaskHandle_t task;
static app_callback_t callback;

/* A notification that comes before this call is kept, so no wake-up is lost. */
static int sleep_until_notified(void)
{
    ulTaskNotifyTake(pdTRUE, portMAX_DELAY);
    return 1;
}

const platform_t app_platform = {
    .start_audio = board_start_audio,
    .sleep = sleep_until_notified,
    .clock_us = board_clock_us,
    .log = board_print,
};

void app_task_filled_from_isr(unsigned half)
{
    BaseType_t has_woken = pdFALSE;

    app_audio_filled(half);
    vTaskNotifyGiveFromISR(task, &has_woken);
    portYIELD_FROM_ISR(has_woken);
}

static void listen_for_ever(void *unused)
{
    (void)unused;
    task = xTaskGetCurrentTaskHandle(); /* it may run before xTaskCreateStatic returns */
    app_stack_guard(stack);
    app_start(callback);
    app_run();
    board_restart();
}

void app_task_create(unsigned priority, app_callback_t on_keyword)
{
    callback = on_keyword;
    xTaskCreateStatic(listen_for_ever, "listen", sizeof stack / sizeof(StackType_t), NULL, priority,
                      (StackType_t *)stack, &control_block);
}
