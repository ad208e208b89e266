/* What the macros of kws.h say, as functions, for callers in other languages. */
#ifndef QUERIES_H
#define QUERIES_H

#include "kws.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The size of a kws_t. Give kws_init that much, aligned to 8 bytes, as malloc does. */
size_t kws_state_bytes(void);

int kws_sample_rate_hz(void);
int kws_block_samples(void);
int kws_num_keywords(void);
int kws_num_labels(void);

/* UTF-8, or NULL if there is no such label. */
const char *kws_label(int label);

const char *kws_model_id(void);

#ifdef __cplusplus
}
#endif

#endif
