/* Builds a line for the log, without printf. What does not fit is cut off. */
#ifndef APP_LINE_H
#define APP_LINE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t length;
    char text[176];
} app_line_t;

void app_line_begin(app_line_t *line, const char *text);
void app_line_character(app_line_t *line, char character);
void app_line_text(app_line_t *line, const char *text);
void app_line_number(app_line_t *line, const char *before, uint64_t number);
void app_line_seconds(app_line_t *line, uint64_t samples, uint32_t rate_hz);
void app_line_log(app_line_t *line);

#endif
