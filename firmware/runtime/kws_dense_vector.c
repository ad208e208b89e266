#define KERNEL kws_dense_vector
#define WEIGHT_BITS 8
#include "kws_dense_vector.h"
