#define KERNEL kws_dense4_wide
#define CODE_BITS 16
#define WEIGHT_BITS 4
#include "kws_dense_wide.h"
