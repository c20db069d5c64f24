// Barriers across a warp and a block.
#include "codegen/lanes.h"

void emit_warp_barrier(Emitter *e) {
    build_warp_barrier(e);
}

// Every thread takes part, so no two such barriers can be in use at once, and the id does not matter.
void emit_block_barrier(Emitter *e) {
    build_block_barrier(e);
}
