/* A place's score is the likelihood that the units last heard were those up to it. A wrong unit
 * takes that away, and leaves the shorter attempts that it agrees with to back off to. */
#include "kws_compiler.h"
#include "kws_detector.h"

#define SCORE_MAX 32767

enum { SCORE, AGE, PLACE_HALFWORDS };

/* Returns the keyword's score. */
KWS_LOOP int32_t follow(const kws_spelling_t *spelling, const uint16_t *heard, const uint8_t *path,
                        uint16_t *place)
{
    const int32_t blank = heard[spelling->units], window = spelling->window_steps;
    /* Of the place before, as it stood. From before the first, an attempt may always begin. */
    int32_t score = SCORE_MAX, age = 0, total = 0;
    unsigned index;

    KWS_ROLLED
    for (index = 0; index != path[0]; ++index, place += PLACE_HALFWORDS) {
        const unsigned unit = path[1 + index];
        const int32_t right = heard[unit];
        /* What arrives at the first place, or at a blank, already holds what would wait there. */
        const int32_t waiting = unit == spelling->units ? 0 : index ? blank + right : blank;
        const int32_t own_age = place[AGE] > window ? place[AGE] : place[AGE] + 1;
        const int32_t own_score = own_age > window ? 0 : place[SCORE];
        const int32_t arriving = right < spelling->unit_threshold ? 0 : score * right >> 15;
        const int32_t staying = own_score * waiting >> 15;

        total = arriving + staying < SCORE_MAX ? arriving + staying : SCORE_MAX;
        place[SCORE] = (uint16_t)total;
        place[AGE] = (uint16_t)(arriving > staying ? age : own_age);
        score = own_score;
        age = own_age;
    }
    return total;
}

void kws_spell(const kws_spelling_t *spelling, uint16_t *state, int16_t *scores)
{
    const int32_t silence = state[spelling->units + 1];
    const uint8_t *path = spelling->paths;
    uint16_t *places = state + spelling->units + 2;
    int32_t best = 0;
    unsigned keyword;

    state[spelling->units] = (uint16_t)(state[spelling->units] + silence);
    KWS_ROLLED
    for (keyword = 0; keyword != spelling->keywords; ++keyword) {
        const int32_t score = follow(spelling, state, path, places);

        *scores++ = (int16_t)score;
        best = score > best ? score : best;
        places += PLACE_HALFWORDS * *path;
        path += 1 + *path;
    }
    scores[0] = (int16_t)(best + silence < SCORE_MAX ? SCORE_MAX - best - silence : 0);
    scores[1] = (int16_t)silence;
}
