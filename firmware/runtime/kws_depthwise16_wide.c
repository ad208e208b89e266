#define KERNEL kws_depthwise16_wide
#define CODE_BITS 16
#define WEIGHT_BITS 16
#include "kws_depthwise_mixed.h"
