// Moves a rendezvous from its sites to one shared instruction, through registers.
#pragma once

#include "passes/waits/segments.h"

// Sets the meeting's instruction.
void plan_meeting(Rewriter *r, const Waits *w, Meeting *meeting);

// The site's own instruction, but writing the meeting's results.
Instruction meet_in_place(Rewriter *r, const Meeting *meeting, const Instruction *site);
void pass_operands(Rewriter *r, const Meeting *meeting, const Instruction *site);
void take_results(Rewriter *r, const Meeting *meeting, const Instruction *site);
