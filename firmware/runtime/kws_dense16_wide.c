#define KERNEL kws_dense16_wide
#define CODE_BITS 16
#define WEIGHT_BITS 16
#include "kws_dense_wide.h"
