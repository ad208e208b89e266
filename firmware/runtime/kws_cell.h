/* What the recurrent cells share. Gates are Q11 before a sigmoid, and Q15 after it. */
#ifndef KWS_CELL_H
#define KWS_CELL_H

#include "kws_kernels.h"

#define ONE 32768
#define GATE_ZERO 16384
#define KEEPING_BIAS 2048

typedef int16_t KWS_MAY_ALIAS halfword_t;

/* The table holds the upper half, from 0 to 8 in eighths. */
KWS_LOOP int32_t sigmoid(const kws_cell_t *layer, int32_t value)
{
    const int32_t sign = (int32_t)KWS_SIGN(value), size = (value ^ sign) - sign;
    const int32_t within = size < GATE_ZERO ? size : GATE_ZERO - 1;
    const uint16_t *const entry = layer->sigmoid + (within >> 8);
    const int32_t upper = entry[0] + ((entry[1] - entry[0]) * (within & 255) >> 8);

    return (upper ^ sign) + (sign & (ONE + 1));
}

KWS_LOOP int32_t tanh_of_half(const kws_cell_t *layer, int32_t value)
{
    return 2 * sigmoid(layer, value) - ONE;
}

/* Rounds towards zero: what decays then reaches its goal, where rounding would stall. */
KWS_LOOP int32_t shrunk(int32_t value, unsigned bits)
{
    return (value + (int32_t)(KWS_SIGN(value) >> (32 - bits))) >> bits;
}

/* The share of its state that a unit keeps is always below one, so that none piles up. */
KWS_LOOP int32_t kept(const kws_cell_t *layer, int32_t gate)
{
    const int32_t share = sigmoid(layer, gate + KEEPING_BIAS);

    return share - (share >> layer->leak_bits);
}

#define OWN(gate) (kws_widened(own, gate, layer->own_bits) - GATE_ZERO)
#define RECALLED(gate) (kws_widened(recalled, gate, layer->recalled_bits) - GATE_ZERO)
#define GATE(gate) (OWN(gate) + RECALLED(gate))

#endif
