/* What the generated files give to the rest of the runtime. */
#ifndef KWS_NETWORK_H
#define KWS_NETWORK_H

#include <stdint.h>

#include "kws_detector.h"

extern const kws_detector_t kws_detector;
extern const kws_spelling_t kws_spelling; /* only with a CTC head */
extern const uint16_t kws_default_thresholds[];

/* Of a state that has been cleared. */
void kws_network_reset(uint32_t *state);

/* Takes the frame of features at the start of `scratch`. Returns 1 when the start of `state`
 * holds new logits. */
int kws_network_step(uint32_t *state, uint32_t *scratch);

/* Build with -DKWS_TRACE to see the frames that each layer writes; layer -1 is the front end. */
#ifdef KWS_TRACE
void kws_trace(int layer, const uint32_t *frame);
#else
#define kws_trace(layer, frame) ((void)0)
#endif

#endif
