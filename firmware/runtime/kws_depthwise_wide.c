#define KERNEL kws_depthwise_wide
#define CODE_BITS 16
#define WEIGHT_BITS 8
#include "kws_depthwise_mixed.h"
