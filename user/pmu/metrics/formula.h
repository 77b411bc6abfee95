/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Arithmetic over named values, as Intel writes its metrics: + - * / < > <= >= & |, min(a, b),
 * max(a, b) and "a if condition else b". either(a, b) is a where that is known, and else b.
 */
#ifndef LSK_PMU_METRICS_FORMULA_H
#define LSK_PMU_METRICS_FORMULA_H

#include <stdbool.h>
#include <stddef.h>

struct lsk_formula;

/* What a name stands for, as a new formula. NULL fails the parse. */
typedef struct lsk_formula *lsk_formula_binder(void *context, const char *name);
/* NAN if the value is not known. @is_last_resort: no either() has a fallback for it. */
typedef double lsk_formula_reader(void *context, size_t variable, bool is_last_resort);
typedef void lsk_formula_visitor(void *context, size_t variable);

struct lsk_formula *lsk_formula_parse(const char *text, lsk_formula_binder *bind, void *context);
struct lsk_formula *lsk_formula_number(double number);
struct lsk_formula *lsk_formula_variable(size_t variable);
void lsk_formula_free(struct lsk_formula *formula);

/* NAN if it needs a value that is not known. A division by zero gives zero: no event, no cost. */
double lsk_formula_evaluate(const struct lsk_formula *formula, lsk_formula_reader *read,
			    void *context);
/* The variables that it can read when all are known. Some may come more than once. */
void lsk_formula_visit(const struct lsk_formula *formula, lsk_formula_visitor *visit,
		       void *context);

#endif
