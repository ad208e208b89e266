#define KERNEL kws_blocks
#define WEIGHT_BITS 8
#include "kws_blocks.h"
