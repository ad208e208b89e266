/* The application as a FreeRTOS task. It needs configSUPPORT_STATIC_ALLOCATION and
 * INCLUDE_xTaskGetCurrentTaskHandle. */
#ifndef FREERTOS_TASK_H
#define FREERTOS_TASK_H

#include "app.h"

/* Give it a priority above every task that may run for longer than the idle part of a block.
 * on_keyword runs in the task: let it send the event to a queue. */
void app_task_create(unsigned priority, app_callback_t on_keyword);

/* Call this from the DMA's interrupt, with 0 at half transfer and 1 at transfer complete. The
 * interrupt's priority must allow FreeRTOS calls: see configMAX_SYSCALL_INTERRUPT_PRIORITY. */
void app_task_filled_from_isr(unsigned half);

/* You write these. platform.h says what the first three must do. */
void board_start_audio(int16_t *buffer, size_t samples);
uint32_t board_clock_us(void);
void board_print(const char *line);
void board_restart(void); /* after a stack overflow; it does not return */

#endif
