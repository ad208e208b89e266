/* As much of FreeRTOS as the port calls. kernel.c stands in for it. */
#include <stdint.h>

typedef long BaseType_t;
typedef unsigned long UBaseType_t;
typedef uint32_t StackType_t, TickType_t;
typedef struct {
    uint32_t notifications;
} StaticTask_t;

#define pdFALSE ((BaseType_t)0)
#define pdTRUE ((BaseType_t)1)
#define portMAX_DELAY ((TickType_t)-1)

void portYIELD_FROM_ISR(BaseType_t has_woken);
