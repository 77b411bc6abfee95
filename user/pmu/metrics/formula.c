// SPDX-License-Identifier: GPL-2.0
#include "pmu/metrics/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_DEPTH 200
#define MAX_TERMS 20000

enum operation {
	OP_NUMBER,
	OP_VARIABLE,
	OP_IF, /* The operands are the value, the condition and the other value. */
	OP_OR,
	OP_AND,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_LESS,
	OP_MORE,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MIN,
	OP_MAX,
	OP_EITHER,
};

struct lsk_formula {
	enum operation operation;
	double number;
	size_t variable;
	struct lsk_formula *operands[3];
};

static const struct infix {
	const char *sign;
	enum operation operation;
	int precedence;
} infixes[] = {
	{ "|", OP_OR, 1 },	  { "&", OP_AND, 2 },	    { "<=", OP_AT_MOST, 3 },
	{ ">=", OP_AT_LEAST, 3 }, { "< =", OP_AT_MOST, 3 }, { "> =", OP_AT_LEAST, 3 },
	{ "<", OP_LESS, 3 },	  { ">", OP_MORE, 3 },	    { "+", OP_ADD, 4 },
	{ "-", OP_SUBTRACT, 4 },  { "*", OP_MULTIPLY, 5 },  { "/", OP_DIVIDE, 5 },
};

static const struct {
	const char *name;
	enum operation operation;
} functions[] = { { "min", OP_MIN }, { "max", OP_MAX }, { "either", OP_EITHER } };

struct parser {
	const char *at;
	lsk_formula_binder *bind;
	void *context;
	int depth;
	int terms;
};

static struct lsk_formula *formula_new(struct lsk_formula value)
{
	return g_memdup2(&value, sizeof(value));
}

struct lsk_formula *lsk_formula_number(double number)
{
	return formula_new((struct lsk_formula){ .operation = OP_NUMBER, .number = number });
}

struct lsk_formula *lsk_formula_variable(size_t variable)
{
	return formula_new((struct lsk_formula){ .operation = OP_VARIABLE, .variable = variable });
}

void lsk_formula_free(struct lsk_formula *formula)
{
	if (!formula)
		return;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(formula->operands); i++)
		lsk_formula_free(formula->operands[i]);
	free(formula);
}

/* Takes both operands. If either is NULL, so is the result. */
static struct lsk_formula *formula_join(enum operation operation, struct lsk_formula *left,
					struct lsk_formula *right)
{
	if (left && right)
		return formula_new((struct lsk_formula){ operation, .operands = { left, right } });
	lsk_formula_free(left);
	lsk_formula_free(right);
	return NULL;
}

/* An event's modifiers, such as :c1 and :ocr_msr_val=0x10, are part of its name. */
static size_t name_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.:=", text[length])))
		length++;
	return length;
}

static bool parser_take(struct parser *parser, const char *token)
{
	size_t length = strlen(token);

	parser->at += strspn(parser->at, " ");
	if (strncmp(parser->at, token, length) != 0 ||
	    (isalpha((unsigned char)*token) && name_length(parser->at) != length))
		return false;
	parser->at += length;
	return true;
}

static struct lsk_formula *parser_fail(const struct parser *parser, struct lsk_formula *partial)
{
	lsk_error_set("cannot read a formula from '%.40s' on", parser->at);
	lsk_formula_free(partial);
	return NULL;
}

/* Passes @formula on if @token comes next. */
static struct lsk_formula *parser_expect(struct parser *parser, struct lsk_formula *formula,
					 const char *token)
{
	return !formula || parser_take(parser, token) ? formula : parser_fail(parser, formula);
}

static struct lsk_formula *conditional_parse(struct parser *parser);

static struct lsk_formula *call_parse(struct parser *parser, enum operation operation)
{
	struct lsk_formula *first;

	if (!parser_take(parser, "("))
		return parser_fail(parser, NULL);
	first = parser_expect(parser, conditional_parse(parser), ",");
	if (!first)
		return NULL;
	return formula_join(operation, first,
			    parser_expect(parser, conditional_parse(parser), ")"));
}

static struct lsk_formula *term_parse(struct parser *parser)
{
	struct lsk_formula *formula;
	size_t length;
	char *text;

	if (++parser->terms > MAX_TERMS)
		return parser_fail(parser, NULL);
	if (parser_take(parser, "("))
		return parser_expect(parser, conditional_parse(parser), ")");
	if (parser_take(parser, "-"))
		return formula_join(OP_SUBTRACT, lsk_formula_number(0), term_parse(parser));
	for (size_t i = 0; i < LSK_ARRAY_SIZE(functions); i++) {
		if (parser_take(parser, functions[i].name))
			return call_parse(parser, functions[i].operation);
	}
	if (isdigit((unsigned char)*parser->at)) {
		formula = lsk_formula_number(strtod(parser->at, &text));
		parser->at = text;
		return formula;
	}

	length = name_length(parser->at);
	if (!length)
		return parser_fail(parser, NULL);
	text = lsk_format("%.*s", (int)length, parser->at);
	parser->at += length;
	formula = parser->bind(parser->context, text);
	free(text);
	return formula;
}

static const struct infix *infix_take(struct parser *parser, int least_precedence)
{
	for (const struct infix *infix = infixes; infix < infixes + LSK_ARRAY_SIZE(infixes);
	     infix++) {
		if (infix->precedence >= least_precedence && parser_take(parser, infix->sign))
			return infix;
	}
	return NULL;
}

static struct lsk_formula *infix_parse(struct parser *parser, int least_precedence)
{
	struct lsk_formula *left = term_parse(parser);
	const struct infix *infix;

	while (left && (infix = infix_take(parser, least_precedence)))
		left = formula_join(infix->operation, left,
				    infix_parse(parser, infix->precedence + 1));
	return left;
}

static struct lsk_formula *conditional_parse(struct parser *parser)
{
	struct lsk_formula *formula;

	if (++parser->depth > MAX_DEPTH)
		return parser_fail(parser, NULL);
	formula = infix_parse(parser, 0);
	if (formula && parser_take(parser, "if")) {
		formula = formula_join(OP_IF, formula,
				       parser_expect(parser, infix_parse(parser, 0), "else"));
		if (formula && !(formula->operands[2] = conditional_parse(parser))) {
			lsk_formula_free(formula);
			formula = NULL;
		}
	}
	parser->depth--;
	return formula;
}

struct lsk_formula *lsk_formula_parse(const char *text, lsk_formula_binder *bind, void *context)
{
	struct parser parser = { .at = text, .bind = bind, .context = context };
	struct lsk_formula *formula = conditional_parse(&parser);

	if (formula && parser.at[strspn(parser.at, " ")])
		return parser_fail(&parser, formula);
	return formula;
}

static double operation_apply(enum operation operation, double a, double b)
{
	switch (operation) {
	case OP_OR:
		return a != 0 || b != 0;
	case OP_AND:
		return a != 0 && b != 0;
	case OP_AT_MOST:
		return a <= b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_LESS:
		return a < b;
	case OP_MORE:
		return a > b;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b != 0 ? a / b : 0;
	case OP_MIN:
		return fmin(a, b);
	default:
		return fmax(a, b);
	}
}

static double evaluate(const struct lsk_formula *formula, lsk_formula_reader *read, void *context,
		       bool is_last_resort)
{
	struct lsk_formula *const *operands = formula->operands;
	double a, b;

	switch (formula->operation) {
	case OP_NUMBER:
		return formula->number;
	case OP_VARIABLE:
		return read(context, formula->variable, is_last_resort);
	case OP_EITHER:
		a = evaluate(operands[0], read, context, false);
		return isnan(a) ? evaluate(operands[1], read, context, is_last_resort) : a;
	case OP_IF:
		a = evaluate(operands[1], read, context, is_last_resort);
		if (!isnan(a))
			return evaluate(operands[a != 0 ? 0 : 2], read, context, is_last_resort);
		/* So that @read is asked for everything that is missing. */
		evaluate(operands[0], read, context, is_last_resort);
		evaluate(operands[2], read, context, is_last_resort);
		return NAN;
	default:
		a = evaluate(operands[0], read, context, is_last_resort);
		b = evaluate(operands[1], read, context, is_last_resort);
		return isnan(a) || isnan(b) ? NAN : operation_apply(formula->operation, a, b);
	}
}

double lsk_formula_evaluate(const struct lsk_formula *formula, lsk_formula_reader *read,
			    void *context)
{
	return evaluate(formula, read, context, true);
}

void lsk_formula_visit(const struct lsk_formula *formula, lsk_formula_visitor *visit, void *context)
{
	struct lsk_formula *const *operands = formula->operands;

	if (formula->operation == OP_VARIABLE) {
		visit(context, formula->variable);
	} else if (formula->operation == OP_EITHER) {
		lsk_formula_visit(operands[0], visit, context);
	} else if (formula->operation == OP_IF && operands[1]->operation == OP_NUMBER) {
		lsk_formula_visit(operands[operands[1]->number != 0 ? 0 : 2], visit, context);
	} else {
		for (size_t i = 0; i < LSK_ARRAY_SIZE(formula->operands) && operands[i]; i++)
			lsk_formula_visit(operands[i], visit, context);
	}
}
