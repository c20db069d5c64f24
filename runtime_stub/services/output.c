// Reads the printf ring and the table of failed assertions.
#include "runtime_stub/services/output.h"

#include "runtime_stub/memory/memory.h"
#include "runtime_stub/services/print_format.h"
#include "runtime_stub/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A thread that has begun a record waits for nothing, so one that stays unfinished has been overwritten.
enum { RECORD_POLL_MICROSECONDS = 100, MAX_RECORD_POLLS = 20000 };

// Rings start far apart, so that what an earlier one left in the same memory never has a valid seal.
#define RING_SPACING (UINT64_C(1) << 44)

typedef struct Words {
    uint64_t *items;
    size_t capacity;
} Words;

Status output_open_ring(Output *output, size_t bytes) {
    static uint64_t rings;
    uint64_t words = PRINT_HEADER_WORDS;
    while (words < howmany(bytes, sizeof(uint64_t)))
        words *= 2;
    char *memory = NULL;
    TRY(host_memory_allocate(machine.host_pool, sizeof(PrintRing) + (words * sizeof(uint64_t)), &memory));
    output->ring = (PrintRing *)memory;
    output->ring_words = words;
    output->ring->end = output->printed = ++rings * RING_SPACING;
    return SUCCESS;
}

Status output_open_failures(Output *output) {
    char *memory = NULL;
    TRY(host_memory_allocate(machine.host_pool, sizeof(FailedAssertions), &memory));
    output->failures = (FailedAssertions *)memory;
    output->failures->count = 0;
    for (size_t index = 0; index < MAX_FAILED_ASSERTIONS; index++)
        output->failures->table[index].is_whole = false;
    return SUCCESS;
}

void output_close(Output *output) {
    if (output->ring)
        hsa.amd_memory_pool_free(output->ring);
    if (output->failures)
        hsa.amd_memory_pool_free(output->failures);
}

static uint64_t ring_end(const Output *output) {
    return __atomic_load_n(&output->ring->end, __ATOMIC_RELAXED);
}

static uint64_t ring_word(const Output *output, uint64_t position) {
    return __atomic_load_n(&output->ring->words[position & (output->ring_words - 1)], __ATOMIC_ACQUIRE);
}

uint64_t output_backlog(const Output *output) {
    return output->ring ? ring_end(output) - output->printed : 0;
}

// Prints the next record if it is whole, and gives whether it was. A kernel may overwrite it at any time, so
// it is the copy that is checked.
static bool print_record(Output *output, uint64_t end, Words *copy) {
    uint64_t position = output->printed, seal = position, expected = ring_word(output, position);
    uint64_t size = ring_word(output, position + 1) ^ PRINT_SIZE_MARK;
    if (size <= PRINT_HEADER_WORDS || size > end - position)
        return false;
    size_t count = size - PRINT_HEADER_WORDS;
    if (count >= copy->capacity) {
        free(copy->items);
        copy->capacity = 2 * count;
        copy->items = zeroed(copy->capacity * sizeof *copy->items);
    }
    for (size_t index = 0; index < count; index++) {
        copy->items[index] = ring_word(output, position + PRINT_HEADER_WORDS + index);
        seal = seal_with(seal, copy->items[index]);
    }
    if (seal_with(seal, size) != expected)
        return false;
    copy->items[count] = 0;
    print_formatted(stdout, (const char *)copy->items, count * sizeof *copy->items);
    output->printed += size;
    return true;
}

void output_print(Output *output, const Device *device) {
    if (!output_backlog(output))
        return;
    uint64_t end = ring_end(output);
    Words copy = {0};
    bool is_lost = false; // among overwritten records, so the next may start at any word
    for (unsigned polls = 0; output->printed < end;) {
        uint64_t oldest = ring_end(output) - output->ring_words;
        if (output->printed < oldest) {
            output->printed = oldest;
            is_lost = true;
        } else if (print_record(output, end, &copy)) {
            is_lost = false;
        } else if (is_lost || device->fault || ++polls > MAX_RECORD_POLLS) {
            output->printed++;
        } else {
            usleep(RECORD_POLL_MICROSECONDS);
        }
    }
    free(copy.items);
    fflush(stdout);
}

static void report_failure(const FailedAssertion *failure) {
    const char *strings[3], *next = failure->text, *end = failure->text + MAX_ASSERTION_TEXT;
    int lengths[3];
    for (size_t index = 0; index < COUNT_OF(strings); index++) {
        strings[index] = next;
        lengths[index] = (int)strnlen(next, (size_t)(end - next));
        next = MIN(next + lengths[index] + 1, end);
    }
    fprintf(stderr, "%.*s:%u: %.*s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%.*s` failed.\n",
            lengths[0], strings[0], failure->line, lengths[2], strings[2], failure->block[0],
            failure->block[1], failure->block[2], failure->thread[0], failure->thread[1], failure->thread[2],
            lengths[1], strings[1]);
}

bool output_report_failures(Output *output) {
    uint32_t count = output->failures ? __atomic_load_n(&output->failures->count, __ATOMIC_RELAXED) : 0;
    for (uint32_t index = 0; !output->has_reported_failures && index < MIN(count, MAX_FAILED_ASSERTIONS);
         index++)
        if (__atomic_load_n(&output->failures->table[index].is_whole, __ATOMIC_ACQUIRE))
            report_failure(&output->failures->table[index]);
    output->has_reported_failures = count;
    return count;
}
