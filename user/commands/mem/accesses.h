/* SPDX-License-Identifier: GPL-2.0 */
/* Sampled loads and stores, grouped by data source, by address or by the code that made them. */
#ifndef LSK_COMMANDS_MEM_ACCESSES_H
#define LSK_COMMANDS_MEM_ACCESSES_H

#include "base/containers/intern.h"
#include "base/containers/vec.h"
#include "symbols/data/fields.h"
#include "symbols/own.h"
#include "symbols/variables.h"

#define LSK_CACHE_LINE 64
#define LSK_PAGE       4096

enum lsk_access_key {
	LSK_BY_LEVEL,
	LSK_BY_LATENCY,
	LSK_BY_VARIABLE,
	LSK_BY_TYPE,
	LSK_BY_FIELD,
	LSK_BY_ADDRESS,
	LSK_BY_CACHELINE,
	LSK_BY_PAGE,
	LSK_BY_SYMBOL,
	LSK_BY_DSO,
	LSK_BY_SRCLINE,
	LSK_BY_INSN,
	LSK_BY_COMM,
	LSK_BY_TID,
	LSK_BY_CPU,
	LSK_ACCESS_KEYS
};

/* Sets of keys. */
#define LSK_BY(name)	 (1U << LSK_BY_##name)
#define LSK_BY_LOCATION	 (LSK_BY(ADDRESS) | LSK_BY(CACHELINE) | LSK_BY(PAGE))
#define LSK_BY_DATA_TYPE (LSK_BY(TYPE) | LSK_BY(FIELD))
/* Those that only a sample with memory has. */
#define LSK_BY_RECORD (LSK_BY(LEVEL) | LSK_BY(LATENCY) | LSK_BY(VARIABLE) | LSK_BY_LOCATION)

extern const char *const lsk_access_key_names[LSK_ACCESS_KEYS];

/* What a row's samples have in common. The parts that no key asks for are 0. */
struct lsk_access_fields {
	const char *event;
	const struct lsk_variable *variable;
	const char *type;
	const struct lsk_field *field;
	const struct lsk_symbol *symbol;
	const struct lsk_object *dso;
	const struct lsk_frame *insn;
	struct lsk_srcline srcline;
	const char *comm;
	uint64_t address; /* Rounded down to the smallest unit that a key asks for. */
	uint64_t offset;  /* Into @variable, with LSK_BY_ADDRESS. */
	uint32_t pid;	  /* Whose @address it is: LSK_ID_HIDDEN for the kernel's. */
	uint32_t tid;
	int cpu;
	uint32_t latency; /* Rounded down to a power of two. */
	uint8_t level;
	bool store;
};

struct lsk_access_tally {
	uint64_t samples;
	uint64_t period;
	uint64_t latency;
	uint64_t hitm;
	uint64_t tlb_misses;
	uint64_t locked;
};

struct lsk_access_row {
	struct lsk_access_fields fields;
	struct lsk_access_tally tally;
	/* The total of its event's loads, or of its stores. Only rows with one total compare. */
	const struct lsk_access_row *whole;
	double percent; /* Of the whole's latency or, if it has none, of its period. */
	size_t arrival;
};

/* Zero it, then set @keys. */
struct lsk_accesses {
	unsigned int keys;
	/* Once finished, by their whole and then the largest first, or by latency if that is the key. */
	LSK_VEC(struct lsk_access_row *) rows;
	struct lsk_intern index;
	struct lsk_interned *last;
};

/* A sample, with what all groupings need of it. */
struct lsk_sampled_access {
	const struct lsk_event *event;
	const char *event_name;
	bool store;
	const struct lsk_frame *frame; /* NULL if no key is of the code or the type. */
	const struct lsk_field *field; /* NULL if no key is of the type. */
};

/* @keys are those of all groupings. Without memory, the instruction tells whether it stores. */
struct lsk_sampled_access lsk_sampled_access_make(const struct lsk_description *description,
						  const struct lsk_event *event, unsigned int keys,
						  struct lsk_symbols *symbols,
						  struct lsk_fields *fields);

void lsk_accesses_add(struct lsk_accesses *accesses, struct lsk_variables *variables,
		      const struct lsk_sampled_access *access);
/* @wholes had no keys, and at least the same samples. */
void lsk_accesses_finish(struct lsk_accesses *accesses, struct lsk_accesses *wholes);
void lsk_accesses_free(struct lsk_accesses *accesses);

void lsk_access_tally_add(struct lsk_access_tally *sum, const struct lsk_access_tally *tally);

/* 0 if the CPU gives no latencies. */
static inline double lsk_access_tally_mean_latency(const struct lsk_access_tally *tally)
{
	return (double)tally->latency / (double)tally->samples;
}

static inline uint32_t lsk_access_owner(const struct lsk_event *event)
{
	return lsk_address_is_kernel(event->sample.memory.address) ? LSK_ID_HIDDEN : event->pid;
}

#endif
