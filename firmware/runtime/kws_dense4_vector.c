#define KERNEL kws_dense4_vector
#define WEIGHT_BITS 4
#include "kws_dense_vector.h"
