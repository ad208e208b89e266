#define KERNEL kws_depthwise4
#define CODE_BITS 8
#define WEIGHT_BITS 4
#include "kws_depthwise_mixed.h"
