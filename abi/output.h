// What kernels write for the host to print: printf's ring and the table of failed assertions.
//
// Both are in host memory, so they outlive a fault. Across the bus the only atomic that they use is addition.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Records of whole words, at positions that only grow. The newest overwrite the oldest.
//
// A record is a seal, its size in words, and the format string. Each conversion that takes an argument is
// followed by the argument's bytes, or for %s by the string and a NUL; the last word is padded with zeros.
// The seal is written last. It hashes the position and the other words, so the host can tell a whole record
// from one that is unfinished or overwritten, and can find the next.
typedef struct PrintRing {
    uint64_t end;     // the position after the last record that was begun
    uint64_t words[]; // a power of two of them
} PrintRing;

enum {
    PRINT_HEADER_WORDS = 2,
    MAX_PRINT_ARGUMENTS = 32, // CUDA's limit; later conversions are printed as they are written
};

// Is in the high half of a record's size, so that few other words need checking as one.
#define PRINT_SIZE_MARK (UINT64_C(0xfe9d0a57) << 32)

static inline uint64_t seal_with(uint64_t seal, uint64_t word) {
    return (seal << 7 | seal >> 57) + ~word;
}

// Where a format string has got to.
typedef enum FormatState {
    FORMAT_TEXT = 0,
    FORMAT_CONVERSION = 1 << 0,
    FORMAT_PRECISION = 1 << 1, // after the dot
    FORMAT_LONG = 1 << 2,      // after a size of 64 bits
} FormatState;

#define LETTER(c) (UINT64_C(1) << ((c) - 'A'))
#define LONG_SIZES (LETTER('l') | LETTER('z') | LETTER('j') | LETTER('t'))
#define INTEGER_CONVERSIONS                                                                                  \
    (LETTER('d') | LETTER('i') | LETTER('o') | LETTER('u') | LETTER('x') | LETTER('X'))
#define FLOAT_CONVERSIONS                                                                                    \
    (LETTER('a') | LETTER('A') | LETTER('e') | LETTER('E') | LETTER('f') | LETTER('F') | LETTER('g') |       \
     LETTER('G'))

static inline bool is_among(uint8_t c, uint64_t letters) {
    return c >= 'A' && c <= 'z' && letters >> (c - 'A') & 1;
}

// Steps over one character of a format string. Gives the size of the argument that it takes, or 0.
static inline uint32_t format_step(uint32_t *state, uint8_t c) {
    uint32_t before = *state;
    if (!before) {
        *state = c == '%' ? FORMAT_CONVERSION : FORMAT_TEXT;
        return 0;
    }
    if (c != '%' && !is_among(c, ~(LONG_SIZES | LETTER('h')))) {
        *state |= c == '.' ? FORMAT_PRECISION : is_among(c, LONG_SIZES) ? FORMAT_LONG : 0;
        return c == '*' ? 4 : 0;
    }
    *state = FORMAT_TEXT;
    if (is_among(c, INTEGER_CONVERSIONS))
        return before & FORMAT_LONG ? 8 : 4;
    return is_among(c, FLOAT_CONVERSIONS | LETTER('p') | LETTER('s')) ? 8 : c == 'c' ? 4 : 0;
}

enum { MAX_FAILED_ASSERTIONS = 1024, MAX_ASSERTION_TEXT = 4064 };

typedef struct FailedAssertion {
    uint32_t is_whole; // written last
    uint32_t line, block[3], thread[3];
    char text[MAX_ASSERTION_TEXT]; // the file, the condition and the function, each with its NUL, as far as
                                   // they fit
} FailedAssertion;

typedef struct FailedAssertions {
    uint32_t count; // may pass the table's end
    FailedAssertion table[MAX_FAILED_ASSERTIONS];
} FailedAssertions;
