#include "wav.h"

#include "kws.h"

#define TAG(a, b, c, d) ((uint32_t)(a) | (b) << 8 | (c) << 16 | (uint32_t)(d) << 24)
#define UNKNOWN_LENGTH 0xFFFFFFFFu

enum { PCM = 1, EXTENSIBLE = 0xFFFE, PLAIN_FORMAT_BYTES = 16, SUB_FORMAT_END = 26 };

typedef struct {
    uint32_t encoding, channels, rate_hz, bits;
} format_t;

static int has_more(wav_t *wav)
{
    if (wav->at == wav->end) {
        wav->at = 0;
        wav->end = wav->read(wav->ahead, sizeof wav->ahead);
    }
    return wav->at != wav->end;
}

/* Little-endian, of up to four bytes. Those past the end count as zeros. */
static uint32_t number(wav_t *wav, int bytes)
{
    uint32_t value = 0;
    int index;

    for (index = 0; index != bytes && has_more(wav); ++index) {
        value |= (uint32_t)wav->ahead[wav->at++] << 8 * index;
    }
    return value;
}

static void skip(wav_t *wav, uint32_t bytes)
{
    for (; bytes && has_more(wav); --bytes) {
        ++wav->at;
    }
}

/* Returns the bytes that it took. */
static uint32_t read_format(wav_t *wav, uint32_t size, format_t *format)
{
    format->encoding = number(wav, 2);
    format->channels = number(wav, 2);
    format->rate_hz = number(wav, 4);
    skip(wav, 6);
    format->bits = number(wav, 2);
    if (format->encoding != EXTENSIBLE || size < SUB_FORMAT_END) {
        return PLAIN_FORMAT_BYTES;
    }
    skip(wav, 8);
    format->encoding = number(wav, 2);
    return SUB_FORMAT_END;
}

static int fits(const format_t *format, app_line_t *problem)
{
    app_line_begin(problem, "The WAV file is ");
    app_line_number(problem, "", format->bits);
    app_line_text(problem, format->encoding == PCM ? "-bit PCM" : "-bit float or compressed");
    app_line_number(problem, ", ", format->channels);
    app_line_number(problem, "-channel, at ", format->rate_hz);
    app_line_number(problem, " Hz. It must be 16-bit PCM, mono, at ", KWS_SAMPLE_RATE_HZ);
    app_line_number(problem, " Hz: sox IN -e signed -b 16 -c 1 -r ", KWS_SAMPLE_RATE_HZ);
    app_line_text(problem, " OUT.wav");
    return format->encoding == PCM && format->bits == 16 && format->channels == 1 &&
           format->rate_hz == KWS_SAMPLE_RATE_HZ;
}

int wav_open(wav_t *wav, size_t (*read)(void *, size_t), int may_be_raw, app_line_t *problem)
{
    format_t format;

    format.encoding = format.channels = format.rate_hz = format.bits = 0;
    wav->read = read;
    wav->at = wav->end = 0;
    wav->bytes_left = UNKNOWN_LENGTH;
    wav->silence_left = KWS_SAMPLE_RATE_HZ / 2;
    app_line_begin(problem, "The audio is not a WAV file.");
    if (number(wav, 4) != TAG('R', 'I', 'F', 'F')) {
        wav->at = 0; /* the first bytes are still in `ahead` */
        return may_be_raw;
    }
    skip(wav, 4);
    if (number(wav, 4) != TAG('W', 'A', 'V', 'E')) {
        return 0;
    }
    while (has_more(wav)) {
        const uint32_t tag = number(wav, 4), size = number(wav, 4);
        uint32_t taken = 0;

        if (tag == TAG('d', 'a', 't', 'a') && format.channels) {
            wav->bytes_left = size ? size : UNKNOWN_LENGTH; /* a recorder to a pipe may write 0 */
            return fits(&format, problem);
        }
        if (tag == TAG('f', 'm', 't', ' ') && size >= PLAIN_FORMAT_BYTES) {
            taken = read_format(wav, size, &format);
        }
        skip(wav, size - taken);
        skip(wav, size % 2); /* a chunk is padded to an even length */
    }
    app_line_begin(problem, "The WAV file is cut short or damaged: it has no format, or no data.");
    return 0;
}

int wav_next(wav_t *wav, int16_t *sample)
{
    if (wav->bytes_left >= 2 && has_more(wav)) {
        const uint32_t low = number(wav, 1);

        if (has_more(wav)) {
            wav->bytes_left -= wav->bytes_left == UNKNOWN_LENGTH ? 0 : 2;
            *sample = (int16_t)(low | number(wav, 1) << 8);
            return 1;
        }
    }
    wav->bytes_left = 0;
    *sample = 0;
    if (!wav->silence_left) {
        return 0;
    }
    --wav->silence_left;
    return 1;
}
