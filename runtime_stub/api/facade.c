// The whole of one facade library. The build sets FACADE_API to its number in enum Api, and FACADE_TABLE to
// its table's file.
#include "runtime_stub/api/table.h"

#define TEXT(value) #value
#define EXPANDED_TEXT(value) TEXT(value)

// Jumping leaves the arguments where they are, whatever their types. The jump goes through the GOT, since
// lazy binding would overwrite %r11.
#define ENTRY(name, is_per_thread, needs, implementation)                                                    \
    ".globl " #name "\n"                                                                                     \
    ".type " #name ", @function\n" #name ":\n"                                                               \
    "    endbr64\n"                                                                                          \
    "    movl $.Lentry, %r11d\n"                                                                             \
    "    jmp *" ENTER_SYMBOL "@GOTPCREL(%rip)\n"                                                             \
    ".size " #name ", . - " #name "\n"                                                                       \
    ".set .Lentry, .Lentry + 1\n"

__asm__(".pushsection .text\n"
        ".set .Lentry, " EXPANDED_TEXT(FACADE_API) " << 16\n"
#include FACADE_TABLE
                                                   ".popsection");
