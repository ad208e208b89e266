#include "app_dump.h"

#include "app_audio.h"
#include "app_line.h"
#include "kws.h"

#define SAMPLES_A_LINE 48

typedef struct {
    uint64_t first, end; /* positions: of the first sample, and after the last block */
    uint32_t end_us, missed;
    size_t samples;
} burst_t;

/* Blocks that follow each other, until the memory is full or one is lost. */
static int record(burst_t *burst, int16_t *memory, size_t room)
{
    burst->samples = 0;
    while (app_audio_wait()) {
        const size_t count = room < KWS_BLOCK_SAMPLES ? room : KWS_BLOCK_SAMPLES;
        const volatile int16_t *block; /* or the copy becomes a memcpy, which may not be linked */
        uint32_t end_us, missed;
        size_t index;

        if (!burst->samples) {
            app_audio_skip(1);
            burst->first = app_audio_position();
        }
        block = app_audio_block();
        for (index = 0; index != count; ++index) {
            memory[burst->samples + index] = block[index];
        }
        end_us = app_audio_filled_at_us();
        missed = app_audio_missed();
        if (app_audio_release()) {
            burst->end = app_audio_position();
            burst->end_us = end_us;
            burst->missed = missed;
            burst->samples += count;
            if (room - burst->samples < KWS_BLOCK_SAMPLES) {
                break;
            }
        } else if (burst->samples) {
            break;
        }
    }
    return burst->samples != 0;
}

static void begin(app_line_t *line, uint32_t *lines)
{
    app_line_begin(line, "pcm1");
    app_line_number(line, ":", (*lines)++);
}

static void finish(app_line_t *line)
{
    uint32_t crc = 0;
    size_t index;
    int bit;

    for (index = 0; index != line->length; ++index) {
        crc ^= (uint32_t)line->text[index] << 8;
        for (bit = 0; bit != 8; ++bit) {
            crc = crc << 1 ^ (crc & 0x8000u ? 0x1021u : 0u);
        }
    }
    app_line_character(line, ':');
    for (bit = 12; bit >= 0; bit -= 4) {
        app_line_character(line, "0123456789abcdef"[crc >> bit & 15]);
    }
    app_line_log(line);
}

static void log_clock(uint32_t *lines, const burst_t *burst)
{
    app_line_t line;

    begin(&line, lines);
    app_line_number(&line, ":clock:", KWS_SAMPLE_RATE_HZ);
    app_line_number(&line, ":", KWS_BLOCK_SAMPLES);
    app_line_number(&line, ":", burst->end);
    app_line_number(&line, ":", burst->end_us);
    app_line_number(&line, ":", burst->missed);
    finish(&line);
}

static void log_audio(uint32_t *lines, uint64_t position, const int16_t *pcm, size_t count)
{
    static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *byte = (const unsigned char *)pcm, *const end = byte + 2 * count;
    uint32_t bits = 0;
    int held = 0;
    app_line_t line;

    begin(&line, lines);
    app_line_number(&line, ":audio:", position);
    app_line_character(&line, ':');
    while (byte != end) {
        bits = bits << 8 | *byte++;
        for (held += 8; held >= 6; held -= 6) {
            app_line_character(&line, base64[bits >> (held - 6) & 63]);
        }
    }
    if (held) {
        app_line_character(&line, base64[bits << (6 - held) & 63]);
    }
    finish(&line);
}

void app_dump_bursts(int16_t *memory, size_t samples, uint32_t bursts)
{
    uint32_t lines = 0;
    burst_t burst;
    size_t done;

    /* One block only for its time, so that even a single burst shows the sample rate. */
    if (!samples || !record(&burst, memory, 1)) {
        return;
    }
    log_clock(&lines, &burst);
    while (bursts-- && record(&burst, memory, samples)) {
        log_clock(&lines, &burst);
        for (done = 0; done < burst.samples; done += SAMPLES_A_LINE) {
            const size_t left = burst.samples - done;

            log_audio(&lines, burst.first + done, memory + done,
                      left < SAMPLES_A_LINE ? left : SAMPLES_A_LINE);
        }
    }
}
