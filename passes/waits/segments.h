// Cuts regions into segments: the stretches of code that a lane runs without giving way to others.
#pragma once

#include "passes/waits/waits.h"

// The sites of one kind in a region, where lanes at different sites may have to meet.
typedef struct Meeting {
    const Instruction *first;
    // The instruction that does it for all: its operands are constants that the sites share, or registers
    // that lanes fill before they wait. Set by the dispatch loop's builder, as is `state`.
    Instruction instruction;
    uint32_t state;
    BlockList sites;
} Meeting;

typedef ARRAY(Meeting *) Meetings;

typedef struct Segments {
    // Beside the blocks.
    uint32_t *first_of; // the first block of its segment; NO_BLOCK outside regions
    Meeting **meeting;  // of its site; NULL if lanes wait for each other at the site itself
    bool *waits;        // lanes must be gathered for its site
    bool *is_cut;       // beside the loops: its back edges go through the dispatch loop
    Meetings *meetings; // beside the regions
} Segments;

// Also puts constants in place of the sites' registers that hold them.
Segments find_segments(Waits *w);
