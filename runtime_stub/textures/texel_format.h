// The formats of texels, and their names in each API.
#pragma once

#include "abi/texture.h"
#include "runtime_stub/status.h"

// As the driver API says it: a CUarray_format, and the number of channels.
typedef struct TexelFormat {
    int number;
    unsigned channels;
} TexelFormat;

// As the runtime API says it.
typedef struct ChannelDescription {
    int bits[4];
    int kind;
} ChannelDescription;

typedef struct FormatInfo {
    int number, runtime_kind;
    unsigned channels; // 0: one, two or four
    unsigned channel_bits;
    ChannelType type;
} FormatInfo;

enum { FORMAT_FLOAT = 0x20 };

Status format_check(TexelFormat format);
Status format_from_channels(const ChannelDescription *channels, TexelFormat *format);
// `number` is a resource view's format, other than none.
Status format_from_view(int number, TexelFormat *format);

// These take a format that has been checked.
const FormatInfo *format_info(TexelFormat format);
unsigned format_bytes(TexelFormat format);
ChannelDescription format_to_channels(TexelFormat format);
