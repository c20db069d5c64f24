/* Splits PTX text into tokens. A name and the dotted words that touch it are one token. */
%option reentrant bison-bridge prefix="ptx_" extra-type="Parser *"
%option 8bit full never-interactive nodefault noyywrap noinput nounput warn

%top{
#include "frontend/parser.h"
#include "grammar.h"

#define YYSTYPE PTX_STYPE
#define YY_FATAL_ERROR(message) internal_error("%s", message)
}

%{
static inline Token make_token(Parser *parser, const char *text, int length) {
    uint32_t offset = (uint32_t)(text - parser->buffer);
    return parser->token = (Token){parser->source->text + offset, (uint32_t)length, offset};
}

#define HERE make_token(yyextra, yytext, yyleng)
#define TOKEN(kind) return yylval->token = HERE, kind
#define FIRST_CHARACTER return yylval->token = make_token(yyextra, yytext, 1), yytext[0]
%}

%x SECTION

follower [A-Za-z0-9_$]
name     [A-Za-z]{follower}*|[_$%]{follower}+
word     \.{follower}+(::{follower}+)*
exponent [eE][-+]?[0-9]+
hex      [0-9A-Fa-f]

%%

<*>[ \t\r\n\f\v\x1a]+
<*>"//".*
<*>"/*"([^*]|\*+[^*/])*\*+"/"
<*>"/*"                     fatal_at(yyextra, HERE, "this comment does not end");
"@@DWARF".*
"#"[ \t]*(line[ \t]+)?[0-9].*
"#"[ \t]*[a-z]+             fatal_at(yyextra, HERE, "'%s' needs the C preprocessor; run cpp on the file first", yytext);

 /* DWARF data describes NVIDIA's machine code, so it is skipped. */
".section"                  yyextra->section = HERE; BEGIN(SECTION);
<SECTION>[^}/]+|"/"
<SECTION>"}"                BEGIN(INITIAL);
<SECTION><<EOF>>            fatal_at(yyextra, yyextra->section, "this section does not end");

".version"                  TOKEN(VERSION);
".target"                   TOKEN(TARGET);
".address_size"             TOKEN(ADDRESS_SIZE);
".file"                     TOKEN(FILE_NAME);
".loc"                      TOKEN(LOC);
".pragma"                   TOKEN(PRAGMA);
".alias"                    TOKEN(ALIAS);
".entry"                    TOKEN(ENTRY);
".func"                     TOKEN(FUNC);
".align"                    TOKEN(ALIGN);
".attribute"                TOKEN(ATTRIBUTE);
".branchtargets"            TOKEN(BRANCH_TARGETS);
".calltargets"              TOKEN(CALL_TARGETS);
".callprototype"            TOKEN(CALL_PROTOTYPE);
".visible"                  TOKEN(VISIBLE);
".extern"                   TOKEN(EXTERN);
".weak"                     TOKEN(WEAK);
".common"                   TOKEN(COMMON);
\.(reg|global|const|shared|local|param|tex) TOKEN(SPACE);

0[fF]{hex}{8}|0[dD]{hex}{16}                 |
([0-9]+\.[0-9]*|\.[0-9]+){exponent}?         |
[0-9]+{exponent}                             TOKEN(FLOAT);
(0[xX]{hex}+|0[bB][01]+|0[0-7]*|[1-9][0-9]*)U? TOKEN(INTEGER);
[0-9]{follower}*            error_at(yyextra, HERE, "'%s' is not a number", yytext); return PTX_error;

{name}                      TOKEN(NAME);
({name}){word}+             TOKEN(DOTTED_NAME);
{word}                      TOKEN(WORD);
\"([^"\\\n]|\\.)*\"         TOKEN(STRING);
\"                          fatal_at(yyextra, HERE, "this string does not end");

"<<"                        TOKEN(LESS_LESS);
">>"                        TOKEN(GREATER_GREATER);
"<="                        TOKEN(LESS_EQUAL);
">="                        TOKEN(GREATER_EQUAL);
"=="                        TOKEN(EQUAL_EQUAL);
"!="                        TOKEN(BANG_EQUAL);
"&&"                        TOKEN(AND_AND);
"||"                        TOKEN(BAR_BAR);
 /* Taking the space that follows saves a match. */
[-+*/%&|^~!<>=?:;,@_(){}\[\]][ \t\r\n]* FIRST_CHARACTER;

[!-~]                       error_at(yyextra, HERE, "stray '%s'", yytext); return PTX_error;
.                           {
    error_at(yyextra, HERE, "stray byte 0x%02x; PTX is ASCII outside comments and strings", (unsigned char)yytext[0]);
    return PTX_error;
}
<<EOF>>                     {
    /* The end is reported just after the last token. */
    Token last = yyextra->token;
    yyextra->token = (Token){"", 0, last.offset + last.length};
    return PTX_EOF;
}

%%

void open_scanner(Parser *parser, size_t start, size_t end) {
    // flex writes into its text, and wants two NULs after it.
    parser->buffer = malloc(end + 2);
    if (!parser->buffer || yylex_init_extra(parser, &parser->scanner))
        internal_error("out of memory");
    memset(mempcpy(parser->buffer, parser->source->text, end), 0, 2);
    yy_scan_buffer(parser->buffer + start, end + 2 - start, parser->scanner);
}

void close_scanner(Parser *parser) {
    if (parser->scanner)
        yylex_destroy(parser->scanner);
    free(parser->buffer);
}
