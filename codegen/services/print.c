// vprintf: copies a format string and its arguments into the ring, for the host to format.
#include "abi/output.h"
#include "codegen/services/launch_block.h"

// A negative precision is none, and reads as more than this.
enum { NO_PRECISION = INT32_MAX };

// A record with no room only counts its bytes.
typedef struct Record {
    uint64_t position, seal, word;
    uint32_t room; // in words
    uint32_t bytes;
} Record;

INLINE GLOBAL PrintRing *ring(void) {
    return (GLOBAL PrintRing *)launch_block()->printf_buffer;
}

INLINE GLOBAL uint64_t *word_of(const Record *record, uint32_t index) {
    return &ring()->words[(record->position + index) & launch_block()->printf_mask];
}

INLINE void put_byte(Record *record, uint8_t byte) {
    record->word = record->word >> 8 | (uint64_t)byte << 56;
    uint32_t index = record->bytes++ / 8;
    if (record->bytes % 8 == 0 && index < record->room) {
        *word_of(record, index) = record->word;
        record->seal = seal_with(record->seal, record->word);
    }
}

INLINE void put_number(Record *record, uint64_t number, uint32_t size) {
#pragma nounroll
    for (; size; size--, number >>= 8)
        put_byte(record, (uint8_t)number);
}

INLINE void put_string(Record *record, const uint8_t *string, uint32_t most) {
    // The C library prints all of "(null)" or none.
    if (!string && most < sizeof "(null)" - 1)
        most = 0;
    for (uint32_t i = 0; i < most; i++) {
        uint8_t c = character_of(string, i);
        if (!c)
            break;
        put_byte(record, c);
    }
    put_byte(record, 0);
}

// Gives the number of arguments.
INLINE uint32_t put_text(Record *record, const uint8_t *format, const uint8_t *arguments) {
    uint32_t state = FORMAT_TEXT, count = 0, offset = 0, precision = 0;
    for (uint8_t c; (c = *format); format++) {
        put_byte(record, c);
        if (!state && c != '%')
            continue;
        bool is_precise = state & FORMAT_PRECISION;
        uint32_t size = format_step(&state, c), digit = c - (uint32_t)'0';
        precision = !is_precise ? 0 : digit < 10 ? (precision * 10) + digit : precision;
        if (!size || count == MAX_PRINT_ARGUMENTS)
            continue;
        offset = (offset + size - 1) & -size;
        const void *argument = arguments + offset;
        uint64_t value = size == 8 ? *(const uint64_t *)argument : *(const uint32_t *)argument;
        if (c == 's')
            put_string(record, (const uint8_t *)value, is_precise ? precision : NO_PRECISION);
        else
            put_number(record, value, size);
        precision = (uint32_t)value; // in case it is a star
        offset += size;
        count++;
    }
    put_number(record, 0, 8 - (record->bytes % 8));
    return count;
}

// One addition for the wave, so that its lanes' records are in order.
INLINE uint64_t reserve(uint32_t words) {
    uint64_t active = __builtin_amdgcn_read_exec();
    uint32_t rank = __builtin_amdgcn_mbcnt_hi(active >> 32, __builtin_amdgcn_mbcnt_lo((uint32_t)active, 0));
    uint32_t before = 0, total = 0;
    for (uint32_t turn = 0; active; active &= active - 1, turn++) {
        before = turn == rank ? total : before;
        total += __builtin_amdgcn_readlane(words, __builtin_ctzll(active));
    }
    uint64_t first = rank ? 0 : __atomic_fetch_add(&ring()->end, total, __ATOMIC_RELAXED);
    uint32_t low = __builtin_amdgcn_readfirstlane((uint32_t)first);
    uint32_t high = __builtin_amdgcn_readfirstlane((uint32_t)(first >> 32));
    return ((uint64_t)high << 32 | low) + before;
}

int ptx2gcn_vprintf(const uint8_t *format, const uint8_t *arguments) {
    if (!format)
        return -1;
    Record measured = {.bytes = 8 * PRINT_HEADER_WORDS}, record = measured;
    put_text(&measured, format, arguments);
    record.room = measured.bytes / 8;
    record.position = record.seal = reserve(record.room);
    uint32_t count = put_text(&record, format, arguments);
    // Another thread may have changed a string since it was measured. A longer record has been cut.
    while (record.bytes / 8 < record.room)
        put_byte(&record, 0);
    *word_of(&record, 1) = PRINT_SIZE_MARK | record.room;
    __atomic_store_n(word_of(&record, 0), seal_with(record.seal, record.room), __ATOMIC_RELEASE);
    return (int)count;
}
