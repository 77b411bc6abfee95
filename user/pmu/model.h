/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of each kind of core. The files are in models/; docs/models.md has their form. */
#ifndef LSK_PMU_MODEL_H
#define LSK_PMU_MODEL_H

#include <stdbool.h>

#include "pmu/pmu.h"

/* A set of counters has a bit for each enum lsk_slot. */
#define LSK_SLOTS_GENERAL  0xffffffffULL
#define LSK_SLOT_BIT(slot) (1ULL << (slot))

enum lsk_rule_kind {
	LSK_RULE_LIMIT,	  /* The general counters that can count these events. */
	LSK_RULE_ALSO,	  /* A fixed counter that counts the same. */
	LSK_RULE_PRECISE, /* The counters that can sample them through PEBS. */
	LSK_RULE_PDIR,	  /* Those that do it without bias, for :ppp. */
	LSK_RULE_AS_P,	  /* The event that replaces them under :p and :pp. */
	LSK_RULE_AS_PPP,  /* The one under :ppp. */
	LSK_RULE_AUX,	  /* An event that must be counting while these are sampled precisely. */
	LSK_RULE_PERIOD,  /* The least period, and what a period must be a multiple of. */
	LSK_RULE_PDIR_PERIOD,
	LSK_RULE_OFFCORE,     /* These use an offcore MSR. The numbers are the two MSRs' codes. */
	LSK_RULE_OFF_MODULE,  /* These use one of four MSRs, which a bit of the umask chooses. */
	LSK_RULE_OWN_COUNTER, /* And they count only on the counter of that MSR's number. */
	LSK_RULE_SNOOP,	      /* These use the snoop MSR that their umask names. */
	LSK_RULE_FRONTEND,    /* These use the front-end MSR. */
	LSK_RULE_LATENCY,     /* These use the load-latency MSR. */
	LSK_RULE_SMT_ERRATUM,
	LSK_RULE_AS_IBS,   /* The IBS event that replaces them under :p. */
	LSK_RULE_NEAR_IBS, /* One that answers the same question, for an error to offer. */
	LSK_RULE_KINDS
};

struct lsk_rule {
	enum lsk_rule_kind kind;
	const char *codes; /* Such as "d0-d2,01cd": events, ranges of them, or umask and event. */
	const char *text;
	uint64_t slots;
	uint64_t numbers[2];
};

enum lsk_entry_kind {
	LSK_ENTRY_EVENT, /* The text is terms, as between the slashes of cpu/.../. */
	LSK_ENTRY_LET,	 /* A formula that others use by name. */
	LSK_ENTRY_NODE,	 /* A Top-Down node's formula, as a fraction. */
	LSK_ENTRY_OVER,	 /* The percentage above which a node matters. */
	LSK_ENTRY_LOCATE, /* The event that finds a node's code, and about how many cycles one costs. */
	LSK_ENTRY_ABOUT, /* What an event or a node means. */
	LSK_ENTRY_FIX,	 /* What usually helps a node. */
	LSK_ENTRY_KINDS
};

struct lsk_entry {
	enum lsk_entry_kind kind;
	const char *name;
	const char *text;
};

typedef LSK_VEC(const struct lsk_entry *) lsk_entry_vec;

/* How PEBS or IBS encodes where a load found its data. */
enum lsk_data_source {
	LSK_SOURCE_UNKNOWN,
	LSK_SOURCE_HASWELL,
	LSK_SOURCE_SKYLAKE,
	LSK_SOURCE_SKYLAKE_SERVER,
	LSK_SOURCE_LION_COVE,
	LSK_SOURCE_PANTHER_COVE,
	LSK_SOURCE_GRACEMONT,
	LSK_SOURCE_CRESTMONT,
	LSK_SOURCE_ARCTIC_WOLF,
	/* AMD's come last, from the oldest on. */
	LSK_SOURCE_ZEN2,
	LSK_SOURCE_ZEN3,
	LSK_SOURCE_ZEN4,
	LSK_SOURCE_ZEN5,
	LSK_SOURCE_ZEN6,
	LSK_SOURCES
};

enum lsk_quirk {
	LSK_QUIRK_NO_ADAPTIVE_PEBS,
	LSK_QUIRK_IBS_ERRATUM_1238,
	LSK_QUIRK_IBS_ERRATUM_1293,
	LSK_QUIRKS
};

struct lsk_model_cpu {
	uint32_t family; /* It does not tell the vendor, which is the model's. */
	uint32_t model;
	uint32_t last_model;
	uint32_t first_stepping;
	uint32_t last_stepping;
	uint32_t core_type; /* 0 for any. With no bits below the top byte, any of that type. */
};

typedef LSK_VEC(struct lsk_model_cpu) lsk_model_cpu_vec;

struct lsk_model {
	const char *name;
	const char *title;
	const char *aliases; /* Other names, with spaces between. */
	const char *pfm;     /* libpfm4's name for it, or NULL. */
	const struct lsk_model *base;
	struct lsk_cpu_caps caps; /* Those of a typical part, for --cpu. */
	lsk_model_cpu_vec cpus;
	lsk_model_cpu_vec
		similar_cpus; /* Their samples decode alike, but their events are unknown. */
	enum lsk_data_source data_source;
	LSK_VEC(struct lsk_rule) rules;
	LSK_VEC(struct lsk_entry) entries;
};

/* The built-in models, which last as long as the program: NULL past the last. */
const struct lsk_model *lsk_model_at(size_t index);
bool lsk_model_has_name(const struct lsk_model *model, const char *name);
/* A CPU that no file names gets what all of its vendor's have. NULL for other vendors. */
const struct lsk_model *lsk_model_of_cpu(const struct lsk_cpu_caps *caps);

/* For a file's reader, which has only these numbers. @is_atom chooses among a hybrid part's cores. */
enum lsk_data_source lsk_cpu_data_source(uint32_t family, uint32_t model, bool is_atom);
bool lsk_cpu_has_quirk(uint32_t family, uint32_t model, enum lsk_quirk quirk);
/* Of an Intel CPU. Its PEBS records can then hold the LBRs. */
bool lsk_cpu_has_adaptive_pebs(uint32_t family, uint32_t model);

/* These look in @model and then in its bases. Letter case does not matter. */
const struct lsk_rule *lsk_model_rule(const struct lsk_model *model, enum lsk_rule_kind kind,
				      uint64_t config);
const struct lsk_entry *lsk_model_entry(const struct lsk_model *model, enum lsk_entry_kind kind,
					const char *name);
/* Appends all of a kind, in the order of their first mention from the deepest base up. */
void lsk_model_entries(const struct lsk_model *model, enum lsk_entry_kind kind,
		       lsk_entry_vec *entries);

#endif
