#define KERNEL kws_blocks4_dsp
#define WEIGHT_BITS 4
#include "kws_blocks.h"
