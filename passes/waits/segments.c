// Cuts regions into segments: the stretches of code that a lane runs without giving way to others.
#include "passes/waits/segments.h"

typedef struct Cutter {
    Waits *w;
    Segments segments;
    const Region *region;
    bool *is_member, *starts; // beside the blocks; the region's entry is not counted as a member
} Cutter;

static bool may_move(const Instruction *site) {
    return is_block_barrier(site) || (site && member_mask_of(site));
}

static void expose_constants(const Waits *w, const Instruction *site) {
    for (unsigned i = 0; i < site->operand_count; i++) {
        Operand *operand = &site->operands[i];
        uint32_t bits;
        if (operand->kind == OPERAND_REGISTER && !operand->is_result && operand->type != TYPE_s32 &&
            type_bits(operand->type) == 32 && constant_in(&w->values, *operand, &bits))
            *operand = constant_operand(operand->type, bits);
    }
}

static Meeting *meeting_of(const Meetings *meetings, const Instruction *site) {
    FOR_EACH (meeting, *meetings)
        if (same_rendezvous((*meeting)->first, site))
            return *meeting;
    return NULL;
}

// Crossings of narrower masks are not all found, so those sites are always ready for one.
static void find_meetings(Cutter *c, Meetings *meetings) {
    Waits *w = c->w;
    FOR_EACH (block, c->region->members) {
        const Instruction *site = w->sites[*block];
        if (!c->is_member[*block] || !may_move(site))
            continue;
        expose_constants(w, site);
        bool stays = !is_crossed(w, site) && (is_block_barrier(site) || waits_for_whole_warp(w, site));
        if (stays || meeting_of(meetings, site))
            continue;
        PUSH(w->arena, *meetings, NEW(w->arena, Meeting));
        meetings->items[meetings->count - 1]->first = site;
    }
    FOR_EACH (block, c->region->members) {
        if (!c->is_member[*block] || !may_move(w->sites[*block]))
            continue;
        Meeting *meeting = c->segments.meeting[*block] = meeting_of(meetings, w->sites[*block]);
        if (meeting)
            PUSH(w->arena, meeting->sites, *block);
    }
}

// Whether the whole warp has just been gathered, and cannot have parted since.
static bool is_gathered(const Cutter *c, uint32_t block) {
    const Waits *w = c->w;
    while ((block = straight_predecessor(w, block)) != NO_BLOCK && c->is_member[block])
        if (w->sites[block])
            return !c->segments.meeting[block];
    return false;
}

static void cut_loops_around(Cutter *c, uint32_t block) {
    const Waits *w = c->w;
    for (const Cycle *loop = w->structure.loop_of[block];
         loop && c->is_member[loop->header] && !c->segments.is_cut[loop->index]; loop = loop->parent) {
        c->segments.is_cut[loop->index] = c->starts[loop->header] = true;
        // What follows a spin runs at once, since it may be the release. Other loops reconverge first.
        for (uint32_t i = 0; i < loop->exits.count && !w->spins[loop->index]; i++)
            c->starts[loop->exits.items[i].to] = true;
    }
}

static void mark_waits(Cutter *c) {
    const Waits *w = c->w;
    FOR_EACH (block, c->region->members) {
        if (!c->is_member[*block])
            continue;
        const Instruction *site = w->sites[*block];
        const Cycle *loop = loop_headed_by(&w->structure, *block);
        c->segments.waits[*block] = c->segments.meeting[*block] || is_block_barrier(site) ||
                                    (is_warp_sync(site) && !is_gathered(c, *block));
        c->starts[*block] |= c->segments.waits[*block];
        if (c->segments.waits[*block] || (loop && w->spins[loop->index]))
            cut_loops_around(c, *block);
    }
}

// A block that two segments lead to starts a third.
static void assign_segments(Cutter *c) {
    uint32_t *first_of = c->segments.first_of;
    c->starts[c->region->entry] = true;
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (block, c->region->members)
            first_of[*block] = c->starts[*block] ? *block : NO_BLOCK;
        FOR_EACH (block, c->region->members)
            FOR_EACH (to, c->w->structure.cfg.blocks.items[*block].successors) {
                if (!c->is_member[*to] || c->starts[*to])
                    continue;
                bool joins = first_of[*to] != NO_BLOCK && first_of[*to] != first_of[*block];
                first_of[*to] = joins ? *to : first_of[*block];
                c->starts[*to] = joins;
                changed |= joins;
            }
    }
}

Segments find_segments(Waits *w) {
    uint32_t count = w->structure.cfg.blocks.count;
    Cutter c = {.w = w,
                .segments = {.first_of = NEW_ARRAY(w->arena, uint32_t, count),
                             .meeting = NEW_ARRAY(w->arena, Meeting *, count),
                             .waits = new_block_set(w),
                             .is_cut = NEW_ARRAY(w->arena, bool, w->structure.loops.count),
                             .meetings = NEW_ARRAY(w->arena, Meetings, w->regions.count)},
                .is_member = new_block_set(w),
                .starts = new_block_set(w)};
    for (uint32_t i = 0; i < count; i++)
        c.segments.first_of[i] = NO_BLOCK;
    for (uint32_t i = 0; i < w->regions.count; i++) {
        c.region = &w->regions.items[i];
        FOR_EACH (block, c.region->members)
            c.is_member[*block] = *block != c.region->entry;
        find_meetings(&c, &c.segments.meetings[i]);
        mark_waits(&c);
        assign_segments(&c);
        FOR_EACH (block, c.region->members)
            c.is_member[*block] = false;
    }
    return c.segments;
}
