#define KERNEL kws_depthwise16
#define CODE_BITS 8
#define WEIGHT_BITS 16
#include "kws_depthwise_mixed.h"
