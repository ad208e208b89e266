#include "queries.h"

size_t kws_state_bytes(void)
{
    return sizeof(kws_t);
}

int kws_sample_rate_hz(void)
{
    return KWS_SAMPLE_RATE_HZ;
}

int kws_block_samples(void)
{
    return KWS_BLOCK_SAMPLES;
}

int kws_num_keywords(void)
{
    return KWS_NUM_KEYWORDS;
}

int kws_num_labels(void)
{
    return KWS_NUM_LABELS;
}

const char *kws_label(int label)
{
    return label >= 0 && label < KWS_NUM_LABELS ? kws_labels[label] : NULL;
}

const char *kws_model_id(void)
{
    return KWS_MODEL_ID;
}
