#include "app_line.h"

#include "app_divide.h"
#include "platform.h"

void app_line_begin(app_line_t *line, const char *text)
{
    line->length = 0;
    app_line_text(line, text);
}

void app_line_character(app_line_t *line, char character)
{
    if (line->length < sizeof line->text - sizeof "\n") {
        line->text[line->length++] = character;
    }
}

void app_line_text(app_line_t *line, const char *text)
{
    while (*text) {
        app_line_character(line, *text++);
    }
}

void app_line_number(app_line_t *line, const char *before, uint64_t number)
{
    char digits[20];
    size_t count = 0;

    do {
        digits[count++] = (char)('0' + app_divide(&number, 10));
    } while (number);
    app_line_text(line, before);
    while (count) {
        app_line_character(line, digits[--count]);
    }
}

void app_line_seconds(app_line_t *line, uint64_t samples, uint32_t rate_hz)
{
    uint64_t hundredths = 100 * app_divide(&samples, rate_hz);

    app_divide(&hundredths, rate_hz);
    app_line_number(line, "", samples);
    app_line_number(line, hundredths < 10 ? ".0" : ".", hundredths);
}

void app_line_log(app_line_t *line)
{
    line->text[line->length] = '\n';
    line->text[line->length + 1] = '\0';
    app_platform.log(line->text);
}
