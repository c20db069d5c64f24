// Indented JSON, a value to a line.
#include "driver/info/json.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static bool begin_value(Json *json, const char *key) {
    if (!json->stream)
        return false;
    if (json->depth)
        fprintf(json->stream, "%s\n%*s", json->needs_comma ? "," : "", 2 * json->depth, "");
    if (key)
        fprintf(json->stream, "\"%s\": ", key);
    json->needs_comma = true;
    return true;
}

void json_open(Json *json, const char *key, char bracket) {
    if (!begin_value(json, key))
        return;
    fputc(bracket, json->stream);
    json->depth++;
    json->needs_comma = false;
}

void json_close(Json *json, char bracket) {
    if (!json->stream)
        return;
    json->depth--;
    if (json->needs_comma)
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
    fprintf(json->stream, "%c%s", bracket, json->depth ? "" : "\n");
    json->needs_comma = true;
}

void json_string(Json *json, const char *key, const char *value) {
    if (!begin_value(json, key))
        return;
    setlocale(LC_CTYPE, "C.UTF-8");
    fputc('"', json->stream);
    for (const char *end = value + strlen(value); value != end;) {
        wchar_t character;
        int length = mbtowc(&character, value, (size_t)(end - value));
        if (length < 0 || character > 0x10FFFF)
            fputs("\\ufffd", json->stream);
        else if (character < ' ' || character == '"' || character == '\\')
            fprintf(json->stream, "\\u%04x", (unsigned)character);
        else
            fwrite(value, 1, (size_t)length, json->stream);
        value += length < 0 ? 1 : length;
    }
    fputc('"', json->stream);
}

void json_number(Json *json, const char *key, uint64_t value) {
    if (begin_value(json, key))
        fprintf(json->stream, "%" PRIu64, value);
}

void json_bool(Json *json, const char *key, bool value) {
    if (begin_value(json, key))
        fputs(value ? "true" : "false", json->stream);
}
