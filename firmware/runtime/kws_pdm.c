/* A table takes each group of 32 bits to a value. A half-band filter, the sum of two all-pass
 * paths, halves that rate once or twice. Then DC is blocked, and the gain applied. */
#include "kws_pdm.h"

#include "kws_compiler.h"

#if KWS_PDM_RATIO != 64 && KWS_PDM_RATIO != 128
#error "KWS_PDM_RATIO must be 64 or 128"
#endif
#if KWS_PDM_WORD_BYTES != 1 && KWS_PDM_WORD_BYTES != 2 && KWS_PDM_WORD_BYTES != 4
#error "KWS_PDM_WORD_BYTES must be 1, 2 or 4"
#endif
#if KWS_PDM_GAIN < 1 || KWS_PDM_GAIN > 1024
#error "KWS_PDM_GAIN must be from 1 to 1024"
#endif

/* Every order is as quick: that of the bits arranges the table, and that of the bytes the loads. */
#if KWS_PDM_MSB_FIRST
#define ROW(bits) (bits)
#define BYTE_SWAP (KWS_PDM_WORD_BYTES - 1)
#else
#define MIRRORED(n) (((n) & 1) << 3 | ((n) & 2) << 1 | ((n) & 4) >> 1 | ((n) & 8) >> 3)
#define ROW(bits) (MIRRORED(bits) << 4 | MIRRORED((bits) >> 4))
#define BYTE_SWAP 0
#endif

#include "kws_pdm_table.h"

#ifdef KWS_ARMV6M

/* r0 is the bytes, r7 the state and lr the PCM; r8 to r11 are the table's places. r4 is `carry`,
 * r5 and r6 are `later`, and the end of the bytes is on the stack. A sample that clips goes by
 * way of label 3. */
#define ROW_OF(at, place, first)                                           \
    "ldrb " first ", [r0, #((" at ") ^ %c[swap])]\n lsls " first ", #5\n"  \
    "add " first ", " place "\n ldm " first ", {" first ", r3}\n"
#define ADD_ROW(at, place, later) ROW_OF(at, place, "r2") "adds r1, r2\n adds " later ", r3\n"
#define VALUE(at, later)                                                       \
    ROW_OF(at, "r8", "r1") "adds r1, " later "\n movs " later ", r3\n"         \
    ADD_ROW(at "+1", "r9", later) ADD_ROW(at "+2", "r10", later) ADD_ROW(at "+3", "r11", later) \
    "uxth r2, r1\n adds r2, r4\n lsrs r4, r1, #16\n"

/* From r2 to r3. The new state is the value plus the step: also the difference plus the result. */
#define IN_STATE(index) "[r7, #(%c[all_pass] + 4 * " #index ")]\n"
#define OLDER_PATH(index)                                                                    \
    "ldr r3, " IN_STATE(index) "subs r2, r3\n movs r1, #23\n muls r1, r2\n asrs r1, #5\n"    \
    "adds r3, r1\n adds r2, r3\n str r2, " IN_STATE(index)
#define NEWER_PATH(index)                                                 \
    "ldr r3, " IN_STATE(index) "subs r1, r2, r3\n asrs r1, #2\n"          \
    "adds r3, r1\n adds r2, r1\n str r2, " IN_STATE(index)
#define HALF_BAND(at) \
    VALUE(at, "r5") OLDER_PATH(0) "mov r12, r3\n" VALUE(at "+4", "r6") NEWER_PATH(1) "add r3, r12\n"

#if KWS_PDM_RATIO == 64
#define DOUBLED_SAMPLE HALF_BAND("0")
#define UNLESS_DONE "bne 1b\n b 4f\n"
#else
#define DOUBLED_SAMPLE                                                        \
    HALF_BAND("0") "asrs r2, r3, #1\n" OLDER_PATH(2) "str r3, [r7, %[half]]\n" \
    HALF_BAND("8") "asrs r2, r3, #1\n" NEWER_PATH(3) "ldr r2, [r7, %[half]]\n adds r3, r2\n"
#define UNLESS_DONE "beq 4f\n b 1b\n"
#endif

static KWS_OUT_OF_LINE void filter(kws_pdm_t *pdm, const uint8_t *bytes, size_t samples,
                                   int16_t *pcm)
{
    register const uint8_t *byte KWS_IN(r0, bytes);
    register int16_t *sample KWS_IN(r1, pcm);
    register const uint8_t *end KWS_IN(r2, bytes + KWS_PDM_SAMPLE_BYTES * samples);
    register const void *place KWS_IN(r3, table);
    register kws_pdm_t *state KWS_IN(r4, pdm);

    KWS_ASSEMBLY("push {r2, r7}\n mov r7, r4\n mov lr, r1\n mov r8, r3\n"
                 "adds r3, #8\n mov r9, r3\n adds r3, #8\n mov r10, r3\n"
                 "adds r3, #8\n mov r11, r3\n"
                 "ldr r5, [r7]\n ldr r6, [r7, #4]\n ldr r4, [r7, %[carry]]\n"
                 "1:\n" DOUBLED_SAMPLE
                 "ldr r2, [r7, %[dc]]\n asrs r1, r2, #7\n subs r3, r1\n adds r2, r3\n"
                 "str r2, [r7, %[dc]]\n ldr r2, [r7, %[gain]]\n muls r3, r2\n asrs r3, #7\n"
                 "sxth r2, r3\n cmp r2, r3\n bne 3f\n"
                 "2: mov r2, lr\n strh r3, [r2]\n adds r2, #2\n mov lr, r2\n"
                 "adds r0, %[step]\n ldr r2, [sp]\n cmp r0, r2\n" UNLESS_DONE
                 "3: asrs r2, r3, #31\n movs r3, #1\n lsls r3, #15\n subs r3, #1\n eors r3, r2\n"
                 "b 2b\n"
                 "4: str r5, [r7]\n str r6, [r7, #4]\n str r4, [r7, %[carry]]\n pop {r2, r7}\n"
                 : "+l"(byte), "+l"(sample), "+l"(end), "+l"(place), "+l"(state)
                 : [swap] "n"(BYTE_SWAP), [step] "n"(KWS_PDM_SAMPLE_BYTES),
                   [carry] "n"(offsetof(kws_pdm_t, carry)),
                   [all_pass] "n"(offsetof(kws_pdm_t, all_pass)),
                   [half] "n"(offsetof(kws_pdm_t, half)), [dc] "n"(offsetof(kws_pdm_t, dc)),
                   [gain] "n"(offsetof(kws_pdm_t, gain))
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#else

#define ADD_ROW(place)                                                         \
    do {                                                                       \
        const uint32_t *const row = table[group[(place) ^ BYTE_SWAP]][place];  \
        soon += row[0];                                                        \
        *later += row[1];                                                      \
    } while (0)

/* `later` holds what the group before last adds to this value and the next. */
KWS_LOOP int32_t value_of(const uint8_t *group, uint32_t *later, uint32_t *carry)
{
    uint32_t soon = *later, value;

    *later = 0;
    ADD_ROW(0);
    ADD_ROW(1);
    ADD_ROW(2);
    ADD_ROW(3);
    value = (soon & 0xFFFFu) + *carry;
    *carry = soon >> 16;
    return (int32_t)value;
}

KWS_LOOP int32_t all_pass(int32_t value, int32_t step, int32_t *state)
{
    const int32_t passed = *state + step;

    *state = value + step;
    return passed;
}

/* One value for two, twice as large. */
KWS_LOOP int32_t half_band(int32_t older, int32_t newer, int32_t *states)
{
    return all_pass(older, ((older - states[0]) * 23) >> 5, &states[0]) +
           all_pass(newer, (newer - states[1]) >> 2, &states[1]);
}

KWS_LOOP int32_t of_64_bits(const uint8_t *bytes, uint32_t *later, uint32_t *carry, int32_t *states)
{
    const int32_t older = value_of(bytes, &later[0], carry);

    return half_band(older, value_of(bytes + 4, &later[1], carry), states);
}

static KWS_OUT_OF_LINE void filter(kws_pdm_t *pdm, const uint8_t *bytes, size_t samples,
                                   int16_t *pcm)
{
    /* Copies, since to the compiler `bytes` might point into the state. */
    uint32_t later[2] = {pdm->later[0], pdm->later[1]}, carry = pdm->carry;
    int32_t states[2] = {pdm->all_pass[0], pdm->all_pass[1]}, dc = pdm->dc;

    KWS_ROLLED
    do {
        int32_t sample = of_64_bits(bytes, later, &carry, states);

#if KWS_PDM_RATIO == 128
        sample = half_band(sample >> 1, of_64_bits(bytes + 8, later, &carry, states) >> 1,
                           &pdm->all_pass[2]);
#endif
        sample -= dc >> 7;
        dc += sample;
        sample = (sample * KWS_PDM_GAIN) >> 7;
        *pcm++ = (int16_t)(sample < -32768 ? -32768 : sample > 32767 ? 32767 : sample);
        bytes += KWS_PDM_SAMPLE_BYTES;
    } while (--samples);
    pdm->later[0] = later[0];
    pdm->later[1] = later[1];
    pdm->carry = carry;
    pdm->all_pass[0] = states[0];
    pdm->all_pass[1] = states[1];
    pdm->dc = dc;
}

#endif

void kws_pdm_init(kws_pdm_t *pdm)
{
    /* As after a long silence, or the first samples would be a loud click. */
    pdm->later[0] = pdm->later[1] = SILENT_LATER;
    pdm->carry = SILENT_CARRY;
    pdm->all_pass[0] = pdm->all_pass[1] = pdm->all_pass[2] = pdm->all_pass[3] = MIDDLE;
    pdm->dc = 2 * MIDDLE << 7;
    pdm->gain = KWS_PDM_GAIN;
    pdm->held_count = 0;
}

size_t kws_pdm_decimate(kws_pdm_t *pdm, const void *bytes, size_t count, int16_t *pcm)
{
    const uint8_t *byte = (const uint8_t *)bytes;
    size_t made = 0;

    KWS_ROLLED
    while (count) {
        const size_t whole = count / KWS_PDM_SAMPLE_BYTES;

        if (whole && !pdm->held_count) {
            filter(pdm, byte, whole, pcm + made);
            made += whole;
            byte += whole * KWS_PDM_SAMPLE_BYTES;
            count %= KWS_PDM_SAMPLE_BYTES;
        } else {
            pdm->held[pdm->held_count++] = *byte++;
            --count;
            if (pdm->held_count == KWS_PDM_SAMPLE_BYTES) {
                pdm->held_count = 0;
                filter(pdm, pdm->held, 1, pcm + made++);
            }
        }
    }
    return made;
}
