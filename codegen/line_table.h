// Turns .file and .loc into DWARF line tables.
#pragma once

#include "codegen/emitter.h"

// Sets Emitter.line_table, if the module has any .file.
void line_table_begin(Emitter *e);
void line_table_begin_function(Emitter *e);
// What is built from here on belongs to this line.
void line_table_locate(Emitter *e, SourceLine line);
void line_table_end(Emitter *e);
