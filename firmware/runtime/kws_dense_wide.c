#define KERNEL kws_dense_wide
#define CODE_BITS 16
#define WEIGHT_BITS 8
#include "kws_dense_wide.h"
