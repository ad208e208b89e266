#define KERNEL kws_dense16
#define CODE_BITS 8
#define WEIGHT_BITS 16
#include "kws_dense_wide.h"
