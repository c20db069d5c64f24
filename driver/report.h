// Messages from the commands themselves, which have no place in a source.
#pragma once

#include "ir/diagnostics.h"

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

// Whether messages on standard error have colour. Starts as the terminal and the environment suggest.
extern bool report_colour;

void report_init(const char *command);

// Each prints "FILE: KIND: MESSAGE" on standard error, with the command's name if `file` is NULL.
// report_error() gives false, for the caller to return.
bool report_error(const char *file, const char *format, ...) PRINTF_LIKE(2);
void report_warning(const char *file, const char *format, ...) PRINTF_LIKE(2);
void report_note(const char *file, const char *format, ...) PRINTF_LIKE(2);
