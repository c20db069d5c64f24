// Rewrites each region as a loop that gives every lane its turn. A lane's state names the segment that it is
// at.
//
//     the entry's segment
//     do {
//         if (state == a meeting && all its lanes are there) { the shared instruction; state = resume; }  ...
//         if (state == 1) { segment 1, which ends by setting the state }
//         if (state == 2) { ... }
//     } while (any lane of the wave is not DONE);
//
// Segments are in the order of the code, so lanes that have nothing to wait for get through in one round. The
// exit is the same for the whole wave, so LLVM cannot move any lane's work behind another's waiting.
#include "passes/waits/meetings.h"

// States at block barriers count down from here, so that one comparison leaves them out.
#define DONE UINT32_MAX

enum { LONG_LOOP_STATES = 32 };

typedef struct Dispatcher {
    Waits *w;
    Rewriter r;
    Function original;
    Segments segments;
    bool *is_hoisted; // beside the registers
    // Beside the blocks.
    uint32_t *labels, *states;
    uint32_t *tests;    // the label before a segment's test of the state
    uint32_t *next;     // the segment's next block, or NO_BLOCK
    uint32_t *handover; // the label of the code that sends lanes there from the segment `handed_from`
    uint32_t *handed_from;

    // Of the current region.
    const Region *region;
    Operand state, resume;
    Operand left_in_wave, left_in_warp; // the lanes that were not DONE when the round began
    uint32_t first_barrier_state;
    // Of the current segment.
    uint32_t segment;
    BlockList destinations;
} Dispatcher;

static uint32_t new_label(Dispatcher *d, const char *name) {
    return add_label(d->r.arena, d->r.function, name);
}

static Operand state_constant(uint32_t state) {
    return constant_operand(TYPE_u32, state);
}

static Operand compare(Dispatcher *d, const char *operation, Operand a, Operand b) {
    Operand result = new_register(&d->r, "%holds", TYPE_pred);
    ADD(&d->r, operation, as_result(result), a, b);
    return result;
}

static Operand wave_ballot(Dispatcher *d, Operand predicate) {
    Operand lanes = new_register(&d->r, "%lanes", TYPE_b64);
    ADD(&d->r, "wave.ballot.b64", as_result(lanes), predicate);
    return lanes;
}

static void branch_unless(Dispatcher *d, Operand predicate, uint32_t label) {
    guard_with(add_branch(&d->r, label), predicate.index, false);
}

static void repeat_while_any(Dispatcher *d, const char *comparison, uint32_t state, uint32_t label) {
    Operand lanes = wave_ballot(d, compare(d, comparison, d->state, state_constant(state)));
    branch_unless(d, compare(d, "setp.eq.b64", lanes, constant_operand(TYPE_b64, 0)), label);
}

static void skip_unless_at(Dispatcher *d, uint32_t state, uint32_t label) {
    branch_unless(d, compare(d, "wave.resumes", d->state, state_constant(state)), label);
}

// Whether all the lanes that the instruction waits for are active. A warp operation waits only for `coming`.
static Operand all_present(Dispatcher *d, const Instruction *site, Operand coming) {
    if (is_block_barrier(site))
        return compare(d, "setp.eq.b64", wave_ballot(d, constant_operand(TYPE_pred, 1)), d->left_in_wave);
    const Operand *mask = member_mask_of(site);
    return compare(d, "wave.gathered", mask ? *mask : constant_operand(TYPE_b32, UINT32_MAX), coming);
}

static Operand warp_ballot(Dispatcher *d, Operand predicate) {
    Operand lanes = new_register(&d->r, "%lanes", TYPE_b32);
    ADD(&d->r, "vote.ballot.b32", as_result(lanes), predicate);
    return lanes;
}

// Lanes at a block barrier can never come to a warp operation. Programs do leave them in a mask, and get away
// with it.
static void skip_unless_gathered(Dispatcher *d, uint32_t state, const Instruction *site, uint32_t label) {
    Operand coming = d->left_in_warp;
    if (d->first_barrier_state != DONE && !is_block_barrier(site))
        coming = warp_ballot(d, compare(d, "setp.lt.u32", d->state, state_constant(d->first_barrier_state)));
    skip_unless_at(d, state, label);
    branch_unless(d, all_present(d, site, coming), label);
}

// Lanes that find the others already with them need not go round to the shared instruction.
static void go_to_meeting(Dispatcher *d, uint32_t block) {
    Rewriter *r = &d->r;
    const Meeting *meeting = d->segments.meeting[block];
    const Instruction *site = d->w->sites[block];
    Operand after = state_constant(d->states[block]), waiting = state_constant(meeting->state);
    pass_operands(r, meeting, site);
    add_move(r, d->resume, after);
    if (d->segment == d->region->entry) {
        add_move(r, d->state, waiting);
        return;
    }
    Operand present = all_present(d, site, d->left_in_warp);
    Instruction in_place = meet_in_place(r, meeting, site);
    guard_with(keep_instruction(r, &in_place), present.index, true);
    ADD(r, "selp.u32", as_result(d->state), after, waiting, present);
}

static bool leaves_segment(const Dispatcher *d, uint32_t to) {
    if (d->segment == NO_BLOCK)
        return false;
    const Cycle *loop = loop_headed_by(&d->w->structure, to);
    return d->segments.first_of[to] != d->segment || (loop && d->segments.is_cut[loop->index]) ||
           d->segments.waits[to];
}

static uint32_t label_for_edge(Dispatcher *d, uint32_t to) {
    if (!leaves_segment(d, to))
        return d->labels[to];
    if (d->handed_from[to] != d->segment + 1) {
        d->handed_from[to] = d->segment + 1;
        d->handover[to] = new_label(d, "$handover");
        PUSH(d->r.arena, d->destinations, to);
    }
    return d->handover[to];
}

static void redirect(Operand *operand, void *context) {
    Dispatcher *d = context;
    if (operand->kind == OPERAND_LABEL)
        operand->index = label_for_edge(d, d->w->structure.cfg.block_of_label[operand->index]);
}

static bool is_hoisted(const Dispatcher *d, const Instruction *instruction) {
    const Operand *result = instruction->operands;
    return instruction->operand_count && result->kind == OPERAND_REGISTER && result->is_result &&
           d->is_hoisted[result->index];
}

static void copy_block(Dispatcher *d, uint32_t block) {
    Rewriter *r = &d->r;
    Instructions instructions = instructions_of(d->w, block);
    bool falls_through = block != d->w->structure.end;
    FOR_EACH (instruction, instructions) {
        if (!instruction->operation || is_hoisted(d, instruction))
            continue;
        if (instruction == d->w->sites[block] && d->segments.meeting[block]) {
            take_results(r, d->segments.meeting[block], instruction);
        } else if (instruction->operation->effects & BRANCHES) {
            Instruction branch = copy_instruction(r->arena, instruction);
            visit_operands(&branch, redirect, d);
            keep_instruction(r, &branch);
            falls_through = branch.guarded;
        } else {
            keep_instruction(r, instruction);
        }
    }
    if (falls_through)
        add_branch(r, label_for_edge(d, block + 1));
}

static void copy_segment(Dispatcher *d, uint32_t first, uint32_t end_label) {
    d->segment = first;
    d->destinations.count = 0;
    for (uint32_t block = first; block != NO_BLOCK; block = d->next[block]) {
        if (block != d->region->entry)
            fall_into(&d->r, d->labels[block]);
        copy_block(d, block);
    }
    FOR_EACH (to, d->destinations) {
        bool finishes = *to == d->region->exit || *to == d->w->structure.end;
        fall_into(&d->r, d->handover[*to]);
        if (!finishes && d->segments.meeting[*to])
            go_to_meeting(d, *to);
        else
            add_move(&d->r, d->state, state_constant(finishes ? DONE : d->states[*to]));
        add_branch(&d->r, end_label);
    }
    fall_into(&d->r, end_label);
    d->segment = NO_BLOCK;
}

static void add_segment(Dispatcher *d, uint32_t first) {
    uint32_t skip = new_label(d, "$skip");
    place_label(&d->r, d->tests[first]);
    if (d->segments.waits[first] && !d->segments.meeting[first])
        skip_unless_gathered(d, d->states[first], d->w->sites[first], skip);
    else
        skip_unless_at(d, d->states[first], skip);
    copy_segment(d, first, skip);
}

// A loop that does not spin ends by itself, so its lanes may go round it at once, without the other segments.
static void close_loops(Dispatcher *d, uint32_t last_segment, uint32_t next_position) {
    for (const Cycle *loop = d->w->structure.loop_of[last_segment];
         loop && d->segments.is_cut[loop->index] && !loop_holds(loop, next_position); loop = loop->parent)
        if (!d->w->spins[loop->index])
            repeat_while_any(d, "setp.eq.u32", d->states[loop->header], d->tests[loop->header]);
}

static void add_meeting(Dispatcher *d, const Meeting *meeting) {
    uint32_t skip = new_label(d, "$skip");
    skip_unless_gathered(d, meeting->state, &meeting->instruction, skip);
    keep_instruction(&d->r, &meeting->instruction);
    add_move(&d->r, d->state, d->resume);
    place_label(&d->r, skip);
}

static bool starts_segment(const Dispatcher *d, uint32_t block) {
    return d->segments.first_of[block] == block && block != d->region->entry;
}

static void number_states(Dispatcher *d, const Meetings *meetings) {
    uint32_t low = 0, high = DONE;
    FOR_EACH (block, d->region->members)
        if (starts_segment(d, *block)) {
            bool at_barrier = is_block_barrier(d->w->sites[*block]) && !d->segments.meeting[*block];
            d->states[*block] = at_barrier ? --high : low++;
            d->tests[*block] = new_label(d, "$segment");
        }
    FOR_EACH (meeting, *meetings) {
        (*meeting)->state = is_block_barrier((*meeting)->first) ? --high : low++;
        plan_meeting(&d->r, d->w, *meeting);
    }
    d->first_barrier_state = high;
    d->w->unit->has_long_dispatch_loop |= low + (DONE - high) > LONG_LOOP_STATES;
}

static void hoist(Dispatcher *d) {
    FOR_EACH (block, d->region->members) {
        Instructions instructions = instructions_of(d->w, *block);
        FOR_EACH (instruction, instructions)
            if (is_hoisted(d, instruction))
                keep_instruction(&d->r, instruction);
    }
}

static void add_region(Dispatcher *d, const Region *region, const Meetings *meetings) {
    d->region = region;
    d->state = new_register(&d->r, "%state", TYPE_u32);
    d->resume = new_register(&d->r, "%resume", TYPE_u32);
    number_states(d, meetings);
    hoist(d);
    uint32_t round = new_label(d, "$round");
    copy_segment(d, region->entry, round);

    Operand is_left = compare(d, "setp.ne.u32", d->state, state_constant(DONE));
    d->left_in_wave = wave_ballot(d, is_left);
    d->left_in_warp = warp_ballot(d, is_left);
    FOR_EACH (meeting, *meetings)
        add_meeting(d, *meeting);
    uint32_t previous = NO_BLOCK;
    FOR_EACH (block, region->members) {
        if (!starts_segment(d, *block))
            continue;
        if (previous != NO_BLOCK)
            close_loops(d, previous, d->w->structure.position[*block]);
        add_segment(d, *block);
        previous = *block;
    }
    if (previous != NO_BLOCK)
        close_loops(d, previous, NO_BLOCK);
    repeat_while_any(d, "setp.ne.u32", DONE, round);
    add_branch(&d->r, d->labels[region->exit]);
}

// Whether the instruction gives the same cheap value wherever it runs.
static bool is_invariant(const Dispatcher *d, const Instruction *instruction) {
    const Waits *w = d->w;
    if (!is_opcode(instruction, OP_mov) && !is_opcode(instruction, OP_cvta) && !is_opcode(instruction, OP_ld))
        return false;
    const Operand *result = &instruction->operands[0], *source = &instruction->operands[1];
    if (result->kind != OPERAND_REGISTER || w->values.only_writer[result->index] != instruction)
        return false;
    if (is_opcode(instruction, OP_ld))
        return w->function->is_kernel && source->kind == OPERAND_LOCAL &&
               source->index < w->function->parameter_count;
    if (source->kind == OPERAND_SPECIAL)
        return source->index <= SPECIAL_laneid;
    if (source->kind == OPERAND_REGISTER)
        return d->is_hoisted[source->index];
    return source->kind == OPERAND_CONSTANT || source->kind == OPERAND_VARIABLE;
}

// Before the loop, constants and parameters stay uniform; carried from segment to segment, they would not.
static void prepare_registers(Dispatcher *d) {
    Waits *w = d->w;
    uint32_t count = w->function->registers.count, blocks = w->structure.cfg.blocks.count;
    uint32_t *in_loop = arena_copy(w->arena, d->segments.first_of, blocks * sizeof *in_loop);
    d->is_hoisted = NEW_ARRAY(w->arena, bool, count);
    FOR_EACH (region, w->regions)
        FOR_EACH (block, region->members) {
            Instructions instructions = instructions_of(w, *block);
            FOR_EACH (instruction, instructions)
                if (is_invariant(d, instruction))
                    d->is_hoisted[instruction->operands[0].index] = true;
            if (in_loop[*block] == region->entry)
                in_loop[*block] = NO_BLOCK;
        }
    bool *fixed = arena_copy(w->arena, d->is_hoisted, count * sizeof *fixed);
    FOR_EACH (variable, w->function->variables)
        if (variable->space == SPACE_REG)
            fixed[variable->reg] = true;
    share_registers(w, in_loop, fixed);
}

static void link_segments(Dispatcher *d) {
    const Structure *s = &d->w->structure;
    for (uint32_t block = 0; block < s->cfg.blocks.count; block++)
        d->next[block] = NO_BLOCK;
    for (uint32_t i = s->order.count; i--;) {
        uint32_t block = s->order.items[i], first = d->segments.first_of[block];
        if (first != NO_BLOCK && first != block) {
            d->next[block] = d->next[first];
            d->next[first] = block;
        }
    }
}

void build_dispatch_loops(Waits *w) {
    const Structure *s = &w->structure;
    uint32_t count = s->cfg.blocks.count;
    Dispatcher d = {.w = w, .segments = find_segments(w), .segment = NO_BLOCK};
    uint32_t **tables[] = {&d.labels, &d.states, &d.tests, &d.next, &d.handover, &d.handed_from};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i] = NEW_ARRAY(w->arena, uint32_t, count);
    prepare_registers(&d);
    link_segments(&d);

    // The analyses go on describing the old body.
    Function *function = w->function;
    d.original = *function;
    w->function = &d.original;
    d.r = begin_rewrite(w->arena, function);
    uint32_t *region_at = NEW_ARRAY(w->arena, uint32_t, count); // its index plus one
    for (uint32_t i = 0; i < w->regions.count; i++)
        if (w->regions.items[i].members.count)
            region_at[w->regions.items[i].entry] = i + 1;
    for (uint32_t block = 0; block < count; block++)
        d.labels[block] = new_label(&d, "$block");
    FOR_EACH (block, s->order) {
        uint32_t region = region_at[*block];
        if (*block == s->end || (!region && d.segments.first_of[*block] != NO_BLOCK))
            continue;
        fall_into(&d.r, d.labels[*block]);
        if (region)
            add_region(&d, &w->regions.items[region - 1], &d.segments.meetings[region - 1]);
        else
            copy_block(&d, *block);
    }
    fall_into(&d.r, d.labels[s->end]);
    w->function = function;
}
