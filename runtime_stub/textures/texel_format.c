// The table of texel formats.
#include "runtime_stub/textures/texel_format.h"

#include "abi/texel.h"
#include "runtime_stub/support.h"

#include <string.h>

enum {
    KIND_SIGNED,
    KIND_UNSIGNED,
    KIND_FLOAT,
    KIND_VIDEO = 4,
    FIRST_COMPRESSED_KIND = 17,
    LAST_COMPRESSED_KIND = 30
};
enum { FIRST_SPECIAL_FORMAT = 0x91, LAST_SPECIAL_FORMAT = 0xb5, LAST_PLAIN_VIEW = 0x18, LAST_VIEW = 0x22 };

// The first eight are in the order of the resource views' formats.
static const FormatInfo formats[] = {
    {0x01, KIND_UNSIGNED, 0, 8, CHANNEL_UNSIGNED},
    {0x08, KIND_SIGNED, 0, 8, CHANNEL_SIGNED},
    {0x02, KIND_UNSIGNED, 0, 16, CHANNEL_UNSIGNED},
    {0x09, KIND_SIGNED, 0, 16, CHANNEL_SIGNED},
    {0x03, KIND_UNSIGNED, 0, 32, CHANNEL_UNSIGNED},
    {0x0a, KIND_SIGNED, 0, 32, CHANNEL_SIGNED},
    {0x10, KIND_FLOAT, 0, 16, CHANNEL_FLOAT},
    {FORMAT_FLOAT, KIND_FLOAT, 0, 32, CHANNEL_FLOAT},
    {0xc0, 5, 1, 8, CHANNEL_UNORM},
    {0xc1, 6, 2, 8, CHANNEL_UNORM},
    {0xc2, 7, 4, 8, CHANNEL_UNORM},
    {0xc3, 8, 1, 16, CHANNEL_UNORM},
    {0xc4, 9, 2, 16, CHANNEL_UNORM},
    {0xc5, 10, 4, 16, CHANNEL_UNORM},
    {0xc6, 11, 1, 8, CHANNEL_SNORM},
    {0xc7, 12, 2, 8, CHANNEL_SNORM},
    {0xc8, 13, 4, 8, CHANNEL_SNORM},
    {0xc9, 14, 1, 16, CHANNEL_SNORM},
    {0xca, 15, 2, 16, CHANNEL_SNORM},
    {0xcb, 16, 4, 16, CHANNEL_SNORM},
    {0x50, 31, 4, PACKED_CHANNEL_BITS, CHANNEL_UNORM},
};

static Status refuse_special(void) {
    return complain(ERROR_NOT_SUPPORTED, "block-compressed and video texture formats are not supported");
}

const FormatInfo *format_info(TexelFormat format) {
    bool is_usual_count = format.channels == 1 || format.channels == 2 || format.channels == 4;
    for (const FormatInfo *info = formats; info < formats + COUNT_OF(formats); info++)
        if (info->number == format.number &&
            (info->channels ? info->channels == format.channels : is_usual_count))
            return info;
    return NULL;
}

Status format_check(TexelFormat format) {
    if (format.number >= FIRST_SPECIAL_FORMAT && format.number <= LAST_SPECIAL_FORMAT)
        return refuse_special();
    return format_info(format) ? SUCCESS : ERROR_INVALID_VALUE;
}

unsigned format_bytes(TexelFormat format) {
    return format_info(format)->channel_bits / 8 * format.channels;
}

ChannelDescription format_to_channels(TexelFormat format) {
    const FormatInfo *info = format_info(format);
    ChannelDescription channels = {.kind = info->runtime_kind};
    for (unsigned index = 0; index < format.channels; index++)
        channels.bits[index] = (int)bits_of_channel(info->channel_bits, index);
    return channels;
}

Status format_from_channels(const ChannelDescription *channels, TexelFormat *format) {
    REQUIRE(channels, ERROR_INVALID_VALUE);
    if (channels->kind == KIND_VIDEO ||
        (channels->kind >= FIRST_COMPRESSED_KIND && channels->kind <= LAST_COMPRESSED_KIND))
        return refuse_special();
    format->channels = channels->bits[3] ? 4 : channels->bits[1] ? 2 : 1;
    for (size_t row = 0; row < COUNT_OF(formats); row++) {
        format->number = formats[row].number;
        ChannelDescription candidate =
            format_info(*format) ? format_to_channels(*format) : (ChannelDescription){0};
        if (candidate.bits[0] && !memcmp(&candidate, channels, sizeof candidate))
            return SUCCESS;
    }
    return ERROR_INVALID_CHANNEL_DESCRIPTOR;
}

Status format_from_view(int number, TexelFormat *format) {
    REQUIRE(number > 0 && number <= LAST_VIEW, ERROR_INVALID_VALUE);
    if (number > LAST_PLAIN_VIEW)
        return refuse_special();
    *format = (TexelFormat){formats[(number - 1) / 3].number, 1U << (number - 1) % 3};
    return SUCCESS;
}
