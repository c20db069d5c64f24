// Matches dotted words against the forms of a mnemonic. The table's text is read in place, so nothing is
// prepared at start-up; the parser keeps the result for each spelling.
#include "ir/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ir/diagnostics.h"

typedef struct Span {
    const char *text;
    size_t length;
} Span;

typedef struct Spelling {
    Opcode opcode;
    Span words[MAX_WORDS];
    unsigned count;
    uint32_t types; // a bit for each word that is a type
} Spelling;

// How a spelling's words fall into a form's groups.
typedef struct Fit {
    Span groups[MAX_WORDS]; // without the ?
    unsigned group_count;
    const Span *taken[MAX_WORDS];
    // A bit for each word that no group took, and for each required group that took no word.
    uint32_t left_over, missing;
    bool takes_more; // the form ends in *
} Fit;

static bool span_is(Span span, const char *text) {
    return span.text[0] == text[0] && !strncmp(span.text, text, span.length) && !text[span.length];
}

// Whether the word is one of the alternatives in a group, or in several.
static bool lists(Span groups, Span word) {
    const char *end = groups.text + groups.length;
    for (const char *at = groups.text; (at = memmem(at, (size_t)(end - at), word.text, word.length)); at++)
        if ((at == groups.text || at[-1] == '|' || at[-1] == ' ') && strchr("|? ", at[word.length]))
            return true;
    return false;
}

static bool form_lists(const Form *form, Span word) {
    return lists((Span){form->words, strlen(form->words)}, word);
}

// A quick test that rules out most forms.
static bool may_fit(const Form *form, const Spelling *spelling) {
    for (unsigned i = spelling->count; !form->unsupported && i--;)
        if (!form_lists(form, spelling->words[i]))
            return false;
    return true;
}

static Fit fit_words(const Form *form, const Spelling *spelling) {
    Fit fit = {0};
    for (const char *at = form->words; *(at += strspn(at, " "));) {
        size_t length = strcspn(at, " ");
        bool optional = at[length - 1] == '?';
        if (*at == '*') {
            fit.takes_more = true;
        } else if (fit.group_count == MAX_WORDS) {
            internal_error("too many groups in '%s'", form->words);
        } else {
            fit.missing |= (uint32_t)!optional << fit.group_count;
            fit.groups[fit.group_count++] = (Span){at, length - optional};
        }
        at += length;
    }
    unsigned after_types = 0;
    for (unsigned word = 0; word < spelling->count; word++) {
        bool is_type = spelling->types >> word & 1;
        unsigned group = is_type ? after_types : 0;
        while (group < fit.group_count &&
               (fit.taken[group] || !lists(fit.groups[group], spelling->words[word])))
            group++;
        if (group == fit.group_count) {
            fit.left_over |= 1U << word;
        } else {
            fit.taken[group] = &spelling->words[word];
            fit.missing &= ~(1U << group);
            after_types = is_type ? group + 1 : after_types;
        }
    }
    return fit;
}

// Records what the word says of the operation.
static void note_word(Operation *operation, Span word) {
    static const char *const flag_words[] = {
#define FLAG(word) #word,
        FLAG_WORDS(FLAG)
#undef FLAG
    };
    for (size_t flag = 0; flag < COUNT_OF(flag_words); flag++)
        if (span_is(word, flag_words[flag]))
            operation->flags |= UINT64_C(1) << flag;

    Type type = type_named(word.text, word.length);
    for (size_t i = 0; type && i < MAX_TYPES; i++) {
        if (!operation->types[i]) {
            operation->types[i] = type;
            break;
        }
    }

    if (word.length == 2 && word.text[0] == 'v' && isdigit((unsigned char)word.text[1]))
        operation->vector = (uint8_t)(word.text[1] - '0');

    Span unqualified = {word.text, strcspn(word.text, ":.")};
    for (Space space = SPACE_GLOBAL; !operation->space && space <= SPACE_PARAM; space++)
        if (span_is(unqualified, space_name(space)))
            operation->space = space;
}

static char *append_word(char *end, Span word) {
    *end++ = '.';
    return mempcpy(end, word.text, word.length);
}

static Operation make_operation(Arena *arena, const Form *form, const Spelling *spelling, const Fit *fit,
                                size_t length) {
    char *text = arena_alloc(arena, length + 1), *end = stpcpy(text, mnemonics[form->opcode].name);
    Operation operation = {.form = form,
                           .opcode = form->opcode,
                           .effects = mnemonics[form->opcode].effects,
                           .vector = 1,
                           .text = text};
    for (unsigned group = 0; group < fit->group_count; group++) {
        const Span *word = fit->taken[group];
        if (!word)
            continue;
        operation.words[group] = arena_string(arena, word->text, word->length);
        note_word(&operation, *word);
        end = append_word(end, *word);
    }
    // With a *, the form says nothing of the order.
    if (fit->takes_more) {
        end = text + strlen(mnemonics[form->opcode].name);
        for (unsigned word = 0; word < spelling->count; word++)
            end = append_word(end, spelling->words[word]);
    }
    return operation;
}

static bool skip(const char **at, char c) {
    bool found = **at == c;
    *at += found;
    return found;
}

static Type read_type(const char **at, const Operation *operation) {
    Span name = {*at, strcspn(*at, " +*:|?]")};
    *at += name.length;
    if (span_is(name, "addr"))
        return TYPE_none;
    Type type = type_named(name.text, name.length);
    bool doubled = skip(&name.text, '2');
    if (*name.text >= 'T' && *name.text <= 'W')
        type = operation->types[*name.text - 'T'];
    if (doubled)
        type = type_of(type_info[type].kind, 2 * type_bits(type));
    if (!type)
        internal_error("'%s' lacks a type for its operands '%s'", operation->text, operation->form->operands);
    return type;
}

static void read_count(const char **at, const Operation *operation, Pattern *pattern) {
    pattern->shape = SHAPE_VECTOR;
    if (skip(at, '/')) {
        pattern->shape = SHAPE_PACKED;
    } else if (skip(at, 'v')) {
        pattern->count = operation->vector;
        if (operation->vector == 1)
            pattern->shape = SHAPE_SCALAR;
    } else {
        for (; isdigit((unsigned char)**at); ++*at)
            pattern->count = (uint8_t)(pattern->count * 10 + **at - '0');
    }
}

static Pattern read_pattern(const char **at, const Operation *operation) {
    Pattern pattern = {0};
    Span name = {*at, strcspn(*at, " ?")};
    if (span_is(name, "label") || span_is(name, "call") || span_is(name, "[]")) {
        pattern.shape = **at == 'l' ? SHAPE_LABEL : **at == 'c' ? SHAPE_CALL : SHAPE_ADDRESS;
        *at += name.length;
    } else if (skip(at, '[')) {
        pattern.shape = SHAPE_TEXTURE;
        pattern.type = read_type(at, operation);
        skip(at, ']');
    } else {
        pattern.is_result = skip(at, '=');
        pattern.is_constant = skip(at, '#');
        pattern.may_invert = skip(at, '!');
        pattern.may_negate = skip(at, '-');
        pattern.type = read_type(at, operation);
        pattern.may_be_wider = skip(at, '+');
        if (skip(at, '*'))
            read_count(at, operation, &pattern);
        pattern.may_select = skip(at, ':');
        if (skip(at, '|'))
            pattern.second = read_type(at, operation);
    }
    pattern.is_optional = skip(at, '?');
    if (**at && **at != ' ')
        internal_error("cannot read the operands '%s' of '%s'", operation->form->operands, operation->text);
    return pattern;
}

static void read_patterns(Arena *arena, Candidate *candidate) {
    const Form *form = candidate->operation.form;
    Pattern *patterns = NEW_ARRAY(arena, Pattern, form_operand_count(form));
    for (const char *at = form->operands; *(at += strspn(at, " "));) {
        Pattern pattern = read_pattern(&at, &candidate->operation);
        patterns[candidate->pattern_count++] = pattern;
        candidate->required_count += !pattern.is_optional;
    }
    candidate->patterns = patterns;
}

// Adds the group's alternatives that are not there yet to a list such as "f32|f64".
static const char *add_alternatives(Arena *arena, const char *list, Span group) {
    for (const char *at = group.text; at < group.text + group.length;) {
        Span word = {at, strcspn(at, "|? ")};
        if (!lists((Span){list, strlen(list)}, word))
            list = arena_format(arena, "%s%s%.*s", list, *list ? "|" : "", (int)word.length, word.text);
        at += word.length + 1;
    }
    return list;
}

// "a|b|c" as ".a, .b or .c".
static const char *describe_alternatives(Arena *arena, const char *list) {
    const char *text = "";
    for (const char *at = list; *at;) {
        int length = (int)strcspn(at, "|");
        const char *separator = at == list ? "" : at[length] ? ", " : " or ";
        text = arena_format(arena, "%s%s.%.*s", text, separator, length, at);
        at += length + (at[length] != '\0');
    }
    return text;
}

// Blames a word that no form lists; else what the nearest forms miss; else a word that the nearest cannot
// take.
static const char *explain(Arena *arena, const char *text, const Spelling *spelling, size_t *offset) {
    const char *mnemonic = mnemonics[spelling->opcode].name, *wanted = "";
    uint32_t known = 0, left_over = 0;
    int least = INT32_MAX;
    for (const Form *form = forms; form < forms + form_count; form++) {
        if (form->opcode != spelling->opcode)
            continue;
        Fit fit = fit_words(form, spelling);
        for (unsigned word = 0; word < spelling->count; word++)
            known |= (uint32_t)form_lists(form, spelling->words[word]) << word;
        int distance = __builtin_popcount(fit.left_over) * MAX_WORDS + __builtin_popcount(fit.missing);
        // Types come last and say the most, so an earlier word is the likelier fault.
        if (distance < least || (distance == least && fit.left_over < left_over)) {
            least = distance;
            left_over = fit.left_over;
            wanted = "";
        }
        if (distance == least && !left_over)
            wanted = add_alternatives(arena, wanted, fit.groups[__builtin_ctz(fit.missing)]);
    }
    if (least == INT32_MAX)
        return arena_format(arena, "'%s' is not supported", mnemonic);
    if (!left_over)
        return arena_format(arena, "'%s' needs %s", text, describe_alternatives(arena, wanted));

    uint32_t unknown = left_over & ~known;
    Span word = spelling->words[__builtin_ctz(unknown ? unknown : left_over)];
    *offset = (size_t)(word.text - 1 - text);
    if (unknown)
        return arena_format(arena, "'%s' has no modifier '.%.*s'", mnemonic, (int)word.length, word.text);
    return arena_format(arena, "'.%.*s' does not go with the other modifiers of '%s'", (int)word.length,
                        word.text, text);
}

// Gives NULL, or what is wrong.
static const char *read_spelling(Arena *arena, const char *text, Spelling *spelling) {
    Span name = {text, strcspn(text, ".")};
    while (spelling->opcode < OPCODE_COUNT && !span_is(name, mnemonics[spelling->opcode].name))
        spelling->opcode++;
    if (spelling->opcode == OPCODE_COUNT)
        return arena_format(arena, "unknown instruction '%.*s'", (int)name.length, text);
    for (const char *at = text + name.length; skip(&at, '.');
         at += spelling->words[spelling->count++].length) {
        if (spelling->count == MAX_WORDS)
            return arena_format(arena, "'%.*s' has more than %d modifiers", (int)name.length, text,
                                MAX_WORDS);
        Span word = spelling->words[spelling->count] = (Span){at, strcspn(at, ".")};
        spelling->types |= (uint32_t)(type_named(word.text, word.length) != TYPE_none) << spelling->count;
    }
    return NULL;
}

const Candidate *match_operation(Arena *arena, const char *text, const char **problem,
                                 size_t *problem_offset) {
    Spelling spelling = {0};
    *problem_offset = 0;
    *problem = read_spelling(arena, text, &spelling);
    if (*problem)
        return NULL;

    const Candidate *first = NULL, **link = &first;
    for (const Form *form = forms; form < forms + form_count; form++) {
        if (form->opcode != spelling.opcode || !may_fit(form, &spelling))
            continue;
        Fit fit = fit_words(form, &spelling);
        if (fit.missing || (fit.left_over && !fit.takes_more))
            continue;
        Candidate *candidate = NEW(arena, Candidate);
        candidate->operation = make_operation(arena, form, &spelling, &fit, strlen(text));
        if (!form->unsupported)
            read_patterns(arena, candidate);
        *link = candidate;
        link = &candidate->next;
    }
    if (!first)
        *problem = explain(arena, text, &spelling, problem_offset);
    return first;
}
