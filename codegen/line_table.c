// Turns .file and .loc into DWARF line tables.
#include "codegen/line_table.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

typedef struct LineTable {
    LLVMDIBuilderRef builder;
    Map files; // by number
    LLVMMetadataRef first_file;
} LineTable;

static LLVMMetadataRef file_numbered(const LineTable *table, uint32_t number) {
    LLVMMetadataRef file = map_get(&table->files, &number, sizeof number);
    return file ? file : table->first_file;
}

void line_table_begin(Emitter *e) {
    if (!e->module->files.count)
        return;
    LineTable *table = e->line_table = NEW(e->arena, LineTable);
    table->builder = LLVMCreateDIBuilder(e->llvm);
    FOR_EACH (file, e->module->files)
        *map_slot(e->arena, &table->files, &file->number, sizeof file->number) =
            LLVMDIBuilderCreateFile(table->builder, file->path, strlen(file->path), "", 0);
    table->first_file = file_numbered(table, e->module->files.items[0].number);
    const char *producer = "ptx2gcn";
    LLVMDIBuilderCreateCompileUnit(table->builder, LLVMDWARFSourceLanguageC_plus_plus, table->first_file,
                                   producer, strlen(producer), e->unit->optimise, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    add_module_flag(e, "Debug Info Version", LLVMDebugMetadataVersion());
    add_module_flag(e, "Dwarf Version", 5);
}

void line_table_begin_function(Emitter *e) {
    const LineTable *table = e->line_table;
    const Function *function = e->function.source;
    SourceLine first = {0};
    for (uint32_t i = 0; i < function->body.count && !first.line; i++)
        first = function->body.items[i].line;
    LLVMMetadataRef file = file_numbered(table, first.file);
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(table->builder, file, NULL, 0, LLVMDIFlagZero);
    e->function.debug_scope = LLVMDIBuilderCreateFunction(
        table->builder, file, function->name, strlen(function->name), "", 0, file, first.line, type, false,
        true, first.line, LLVMDIFlagZero, e->unit->optimise);
    LLVMSetSubprogram(e->function.value, e->function.debug_scope);
    line_table_locate(e, first);
}

void line_table_locate(Emitter *e, SourceLine line) {
    LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlockFile(
        e->line_table->builder, e->function.debug_scope, file_numbered(e->line_table, line.file), 0);
    LLVMSetCurrentDebugLocation2(
        e->builder, LLVMDIBuilderCreateDebugLocation(e->context, line.line, line.column, scope, NULL));
}

void line_table_end(Emitter *e) {
    LLVMDIBuilderFinalize(e->line_table->builder);
    LLVMDisposeDIBuilder(e->line_table->builder);
}
