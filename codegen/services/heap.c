// malloc and free: runs of bits in a bitmap, claimed a word at a time and given up on a collision.
//
// No thread ever waits for another, so it does not matter which lanes run together. A block of any size comes
// from the same bits, so freed memory merges by itself.
#include "abi/heap.h"

#include <stdbool.h>
#include <stddef.h>

#include "codegen/services/launch_block.h"

#define ATOMIC(operation, ...)                                                                               \
    __scoped_atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

enum {
    SHORT_WALKS = 32,
    TRIES_PER_WALK = 8,
    // A block above this share of the heap goes as low as it can, since a gap beside it would be costly.
    LARGE_SHARE = 256,
};

// Just before the bytes that the program gets.
typedef struct Header {
    uint32_t first, units;
    uint64_t complement; // of the header's own address, until the block is freed
} Header;

// The bits of units [at, end) that are in the same word as `at`.
INLINE uint64_t bits_from(uint32_t at, uint32_t end) {
    uint32_t count = end - at < UNITS_PER_HEAP_WORD ? end - at : UNITS_PER_HEAP_WORD;
    return UINT64_MAX >> (UNITS_PER_HEAP_WORD - count) << at % UNITS_PER_HEAP_WORD;
}

INLINE uint32_t next_word(uint32_t at) {
    return (at | (UNITS_PER_HEAP_WORD - 1)) + 1;
}

INLINE void release(GLOBAL Heap *heap, uint32_t at, uint32_t end) {
#pragma nounroll
    for (; at < end; at = next_word(at))
        ATOMIC(fetch_and, &heap->in_use[at / UNITS_PER_HEAP_WORD], ~bits_from(at, end));
}

// Gives `first` if it has claimed the units from there, and else the next unit that is worth a try. It looks
// before it claims, since a claim that fails hides free memory from others for a moment.
INLINE uint32_t claim(GLOBAL Heap *heap, uint32_t first, uint32_t units) {
    uint32_t at = first, end = first + units;
    bool is_claiming = false;
    for (;;) {
        GLOBAL uint64_t *word = &heap->in_use[at / UNITS_PER_HEAP_WORD];
        uint64_t wanted = bits_from(at, end);
        uint64_t seen = is_claiming ? ATOMIC(fetch_or, word, wanted) : ATOMIC(load_n, word);
        if (seen & wanted) {
            if (is_claiming) {
                ATOMIC(fetch_and, word, ~wanted | seen);
                release(heap, first, at);
            }
            uint32_t last = 63 - __builtin_clzll(seen & wanted);
            return (at & -UNITS_PER_HEAP_WORD) + last + __builtin_ctzg(~(seen >> last), UNITS_PER_HEAP_WORD);
        }
        at = next_word(at);
        if (at >= end) {
            if (is_claiming)
                return first;
            is_claiming = true;
            at = first;
        }
    }
}

// Gives `total` if there is no room. It starts at `in_use`, which differs for each thread and packs a fresh
// heap exactly. Short walks from random places then stay below twice that, which leaves the top free for
// large blocks. Last comes a walk over the whole heap.
INLINE uint32_t find_room(GLOBAL Heap *heap, uint32_t total, uint32_t in_use, uint32_t units) {
    uint32_t last = total - units, range = in_use < last / 2 ? 2 * in_use : last;
    uint32_t first = in_use, random = in_use + (uint32_t)__builtin_readsteadycounter();
    // Tries before the last walk.
    int32_t left = units > total / LARGE_SHARE ? 1 : SHORT_WALKS * TRIES_PER_WALK;
    while (first <= last) {
        uint32_t next = claim(heap, first, units);
        if (next == first)
            return first;
        first = next;
        if (--left == 0) {
            first = 0;
        } else if (left > 0 && (left % TRIES_PER_WALK == 0 || first > last)) {
            random = ((random ^ random >> 15) * 0x9e3779b1) + 1;
            first = (uint32_t)((uint64_t)random * range >> 32);
        }
    }
    return total;
}

INLINE void *allocate(uint64_t size, uint64_t alignment) {
    GLOBAL Heap *heap = (GLOBAL Heap *)launch_block()->heap;
    uint32_t total = launch_block()->heap_units;
    uint64_t padding = alignment > sizeof(Header) ? alignment : sizeof(Header);
    uint64_t units = ((size ? size : 1) + padding + HEAP_UNIT - 1) / HEAP_UNIT;
    bool is_valid = !((size | padding) >> 62) && alignment && !(alignment & (alignment - 1));
    // A request that cannot fit must not be counted even for a moment, or it would fail others.
    if (!is_valid || ATOMIC(load_n, &heap->units_in_use) + units > total)
        return NULL;
    uint64_t in_use = ATOMIC(fetch_add, &heap->units_in_use, units);
    uint32_t first = in_use + units > total ? total : find_room(heap, total, in_use, units);
    if (first == total) {
        ATOMIC(fetch_sub, &heap->units_in_use, units);
        return NULL;
    }
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
    uint64_t address = ((uint64_t)heap - ((uint64_t)(total - first) * HEAP_UNIT) + padding) & -padding;
    GLOBAL Header *header = (GLOBAL Header *)address - 1;
    *header = (Header){first, units, ~(uint64_t)header};
    return (void *)address;
}

void *ptx2gcn_aligned_malloc(uint64_t size, uint64_t alignment) {
    return allocate(size, alignment);
}

void *ptx2gcn_malloc(uint64_t size) {
    return allocate(size, sizeof(Header));
}

// Stops the kernel if the block is not in use, rather than corrupt the heap.
void ptx2gcn_free(void *pointer) {
    if (!pointer)
        return;
    GLOBAL Heap *heap = (GLOBAL Heap *)launch_block()->heap;
    GLOBAL Header *header = (GLOBAL Header *)(uint64_t)pointer - 1;
    Header block = *header;
    if (block.complement != ~(uint64_t)header)
        __builtin_trap();
    header->complement = 0;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
    release(heap, block.first, block.first + block.units);
    ATOMIC(fetch_sub, &heap->units_in_use, block.units);
}
