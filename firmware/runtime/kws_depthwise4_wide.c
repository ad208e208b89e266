#define KERNEL kws_depthwise4_wide
#define CODE_BITS 16
#define WEIGHT_BITS 4
#include "kws_depthwise_mixed.h"
