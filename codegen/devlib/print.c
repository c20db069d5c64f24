// vprintf: copies a format string and its arguments into the ring, for the host to format.
//
// Each unit that prints compiles this anew, so it is written to be short: one loop, which takes a byte a turn
// from the format, an argument or a string, runs once to measure the record and once to write it.
#include "abi/output.h"
#include "codegen/devlib/launch_block.h"

// Longer strings are cut.
enum { NO_PRECISION = INT32_MAX };

typedef struct Record {
    GLOBAL PrintRing *ring;
    uint64_t mask, position, seal;
    uint32_t room; // in words; zero while measuring
    uint32_t bytes;
    uint64_t word;
} Record;

static void put_byte(Record *record, uint8_t byte) {
    record->word = record->word >> 8 | (uint64_t)byte << 56;
    uint32_t index = record->bytes++ / 8;
    // Another thread may have lengthened a string since it was measured.
    if ((record->bytes % 8 == 0) & (index < record->room)) {
        record->ring->words[(record->position + index) & record->mask] = record->word;
        record->seal = seal_with(record->seal, record->word);
    }
}

// Gives the number of arguments.
static uint32_t put_text(Record *record, const uint8_t *format, const uint8_t *arguments) {
    uint32_t state = FORMAT_TEXT, count = 0, offset = 0, precision = 0;
    const uint8_t *argument = arguments;
    uint32_t left = 0; // of the argument's bytes; for a string, the last is its NUL
    bool is_string = false, has_ended = false;
    do {
        bool is_zero = has_ended | (is_string & (left == 1));
        uint8_t byte = is_zero ? 0 : *(left ? argument : format);
        put_byte(record, byte);
        if (left) {
            argument++;
            left = is_string && !byte ? 0 : left - 1;
            continue;
        }
        format++;
        has_ended = !byte;
        bool is_precise = state & FORMAT_PRECISION;
        uint32_t size = format_step(&state, byte), digit = byte - (uint32_t)'0';
        precision = !is_precise ? 0 : digit < 10 ? (precision * 10) + digit : precision;
        if (!size | (count == MAX_PRINT_ARGUMENTS))
            continue;
        count++;
        offset = ((offset + size - 1) & -size) + size;
        argument = arguments + offset - size;
        left = size;
        is_string = byte == 's';
        if (is_string) {
            argument = *(const uint8_t *const *)argument;
            argument = argument ? argument : (const uint8_t *)"(null)";
            left = (is_precise && precision < NO_PRECISION ? precision : NO_PRECISION) + 1U;
        } else {
            precision = *(const uint32_t *)argument; // in case it is a star
        }
    } while (!has_ended | (record->bytes % 8 != 0));
    return count;
}

// The number of active lanes before this one.
static inline uint32_t active_rank(void) {
    uint64_t active = __builtin_amdgcn_read_exec();
    return __builtin_amdgcn_mbcnt_hi(active >> 32, __builtin_amdgcn_mbcnt_lo((uint32_t)active, 0));
}

// One addition for the wave, so that its lanes' records are in order.
static uint64_t reserve(GLOBAL PrintRing *ring, uint32_t words) {
    uint32_t rank = active_rank(), before = 0, total = 0, turn = 0;
    for (uint64_t lanes = __builtin_amdgcn_read_exec(); lanes; lanes &= lanes - 1) {
        before = rank == turn++ ? total : before;
        total += __builtin_amdgcn_readlane(words, __builtin_ctzll(lanes));
    }
    uint64_t first = rank ? 0 : __atomic_fetch_add(&ring->end, total, __ATOMIC_RELAXED);
    uint32_t low = __builtin_amdgcn_readfirstlane((uint32_t)first);
    uint32_t high = __builtin_amdgcn_readfirstlane((uint32_t)(first >> 32));
    return ((uint64_t)high << 32 | low) + before;
}

SERVICE int ptx2gcn_vprintf(const uint8_t *format, const uint8_t *arguments) {
    if (!format)
        return -1;
    GLOBAL PrintRing *ring = (GLOBAL PrintRing *)launch_block()->printf_buffer;
    Record record = {.ring = ring, .mask = launch_block()->printf_mask};
    uint32_t count;
#pragma nounroll
    for (bool is_writing = false;; is_writing = true) {
        record.bytes = 8 * PRINT_HEADER_WORDS;
        count = put_text(&record, format, arguments);
        if (is_writing)
            break;
        record.room = record.bytes / 8;
        record.position = record.seal = reserve(ring, record.room);
    }
    ring->words[(record.position + 1) & record.mask] = PRINT_SIZE_MARK | record.room;
    __atomic_store_n(&ring->words[record.position & record.mask], seal_with(record.seal, record.room),
                     __ATOMIC_RELEASE);
    return (int)count;
}
