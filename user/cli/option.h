/* SPDX-License-Identifier: GPL-2.0 */
/* One option, and the kinds of value that options take. */
#ifndef LSK_CLI_OPTION_H
#define LSK_CLI_OPTION_H

#include <stdbool.h>
#include <stdint.h>

#include "base/containers/vec.h"

enum lsk_option_flags {
	/*
	 * Without one of these two, a second and different value is refused, since it would
	 * silence the first.
	 */
	LSK_REPEATS = 1 << 0,	/* The values add up. */
	LSK_LAST_WINS = 1 << 1, /* So that a call can override an alias. */
	LSK_OPTIONAL = 1 << 2,	/* The value may be left out, and follows an = if it is not. */
	LSK_TEXT_ONLY = 1 << 3, /* A value other than 0 is refused with any format but text. */
};

/* An option as the user gave it. */
struct lsk_given {
	const struct lsk_option *option;
	char name[32];	  /* As typed, with its dashes. */
	const char *text; /* Its value, or NULL. */
};

struct lsk_option {
	const char *name;  /* NULL if it has only a letter. */
	char letter;	   /* Or 0. */
	const char *value; /* The help's name for its value, or NULL if it takes none. */
	const char *help;  /* NULL leaves it out of the help. */

	/* Puts the value into @field. It is NULL for an option that is only looked for. */
	int (*take)(const struct lsk_given *given, void *field);
	size_t offset;
	size_t size;
	uint64_t number; /* What LSK_SET() stores, or whatever an own @take needs. */
	uint64_t least;
	uint64_t most;
	const char *const *choices;
	size_t nr_choices;

	unsigned int flags;
	/* Long names with spaces between: it goes only with one of these, and with none of these. */
	const char *needs;
	const char *excludes;
};

/* With a function of the command's own, which gets @member or, from the second, the whole struct. */
#define LSK_TAKE(type, member, function) \
	.take = (function), .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)
#define LSK_TAKE_WHOLE(function) .take = (function)

/* These take no value. The member is a bool, an enum or an integer. */
#define LSK_SET(type, member, to)    LSK_TAKE(type, member, lsk_take_set), .number = (to)
#define LSK_FLAG(type, member)	     LSK_SET(type, member, true)
#define LSK_BITS(type, member, bits) LSK_TAKE(type, member, lsk_take_bits), .number = (bits)
/* An integer of any width. */
#define LSK_NUMBER(type, member, from, to) \
	LSK_TAKE(type, member, lsk_take_number), .least = (from), .most = (to)
/* The index of the value in the array @names, which may have NULLs. */
#define LSK_CHOICE(type, member, names)                              \
	LSK_TAKE(type, member, lsk_take_choice), .choices = (names), \
						 .nr_choices = LSK_ARRAY_SIZE(names)
/* A time with its unit, into a uint64_t of nanoseconds. */
#define LSK_DURATION(type, member) LSK_TAKE(type, member, lsk_take_duration)
/* A const char *, and an LSK_VEC of them. */
#define LSK_TEXT(type, member)	    LSK_TAKE(type, member, lsk_take_text)
#define LSK_DIRECTORY(type, member) LSK_TAKE(type, member, lsk_take_directory)
#define LSK_TEXTS(type, member)	    LSK_TAKE(type, member, lsk_take_texts), .flags = LSK_REPEATS
/* Process or thread ids with commas between, into an LSK_VEC(uint32_t). */
#define LSK_IDS(type, member) LSK_TAKE(type, member, lsk_take_ids), .flags = LSK_REPEATS
/* A struct lsk_cpuset. */
#define LSK_CPUS(type, member) LSK_TAKE(type, member, lsk_take_cpus)
/* For --limit. */
#define LSK_LIMIT(type, member) \
	LSK_NUMBER(type, member, 0, UINT32_MAX), .flags = LSK_LAST_WINS | LSK_TEXT_ONLY

int lsk_take_set(const struct lsk_given *given, void *field);
int lsk_take_bits(const struct lsk_given *given, void *field);
int lsk_take_number(const struct lsk_given *given, void *field);
int lsk_take_choice(const struct lsk_given *given, void *field);
int lsk_take_duration(const struct lsk_given *given, void *field);
int lsk_take_text(const struct lsk_given *given, void *field);
int lsk_take_directory(const struct lsk_given *given, void *field);
int lsk_take_texts(const struct lsk_given *given, void *field);
int lsk_take_ids(const struct lsk_given *given, void *field);
int lsk_take_cpus(const struct lsk_given *given, void *field);

/* Fails with "NAME takes @what, not 'VALUE'". */
#define lsk_given_refuse(given, what, ...)                                                   \
	lsk_fail(LSK_ERR_USAGE, "%s takes " what ", not '%s'", (given)->name, ##__VA_ARGS__, \
		 (given)->text)

/* A new text such as "text, json or csv", of the @names that are not NULL. */
char *lsk_choices_format(const char *const *names, size_t count);

#endif
