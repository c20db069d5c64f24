// Writes JSON as it goes. With no stream it writes nothing, so one routine can serve --json and plain text.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Json {
    FILE *stream;
    int depth;
    bool needs_comma;
} Json;

// `key` is NULL in an array and at the top. `bracket` is one of {, [, ] and }.
void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

// Bytes that are not UTF-8 become U+FFFD.
void json_string(Json *json, const char *key, const char *value);
void json_number(Json *json, const char *key, uint64_t value);
void json_bool(Json *json, const char *key, bool value);
