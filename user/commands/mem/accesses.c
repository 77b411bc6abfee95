// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/accesses.h"

#define BY_CODE (LSK_BY(SYMBOL) | LSK_BY(DSO) | LSK_BY(SRCLINE) | LSK_BY(INSN))

const char *const lsk_access_key_names[LSK_ACCESS_KEYS] = {
	[LSK_BY_LEVEL] = "level",
	[LSK_BY_LATENCY] = "latency",
	[LSK_BY_VARIABLE] = "variable",
	[LSK_BY_TYPE] = "type",
	[LSK_BY_FIELD] = "field",
	[LSK_BY_ADDRESS] = "address",
	[LSK_BY_CACHELINE] = "cacheline",
	[LSK_BY_PAGE] = "page",
	[LSK_BY_SYMBOL] = "symbol",
	[LSK_BY_DSO] = "dso",
	[LSK_BY_SRCLINE] = "srcline",
	[LSK_BY_INSN] = "insn",
	[LSK_BY_COMM] = "comm",
	[LSK_BY_TID] = "tid",
	[LSK_BY_CPU] = "cpu",
};

void lsk_access_tally_add(struct lsk_access_tally *sum, const struct lsk_access_tally *tally)
{
	sum->samples += tally->samples;
	sum->period += tally->period;
	sum->latency += tally->latency;
	sum->hitm += tally->hitm;
	sum->tlb_misses += tally->tlb_misses;
	sum->locked += tally->locked;
}

/* A hybrid CPU has an event of one name for each kind of core. */
static const char *event_name(const struct lsk_description *description, unsigned int event)
{
	const struct lsk_described_event *first = description->events;

	while (strcmp(first->name, description->events[event].name) != 0)
		first++;
	return first->name;
}

struct lsk_sampled_access lsk_sampled_access_make(const struct lsk_description *description,
						  const struct lsk_event *event, unsigned int keys,
						  struct lsk_symbols *symbols,
						  struct lsk_fields *fields)
{
	const struct lsk_sample *sample = &event->sample;
	struct lsk_sampled_access access = { event, event_name(description, sample->event),
					     .store = sample->memory.access.store };

	if (keys & (BY_CODE | LSK_BY_DATA_TYPE))
		access.frame = lsk_symbols_frame(symbols, event->pid, sample->ip);
	if (!(keys & LSK_BY_DATA_TYPE))
		return access;
	if (!sample->exact) {
		access.field = lsk_field_untyped(LSK_UNTYPED_IMPRECISE);
		return access;
	}
	if (!sample->has_memory)
		access.store = lsk_fields_is_store(fields, access.frame);
	access.field = lsk_fields_find(fields, access.frame, access.store);
	return access;
}

static void data_describe(struct lsk_access_fields *fields, unsigned int keys,
			  struct lsk_variables *variables, const struct lsk_event *event)
{
	uint64_t address = event->sample.memory.address, offset = 0;
	uint32_t latency = event->sample.memory.latency;

	if (keys & LSK_BY(LEVEL))
		fields->level = event->sample.memory.access.level;
	if ((keys & LSK_BY(LATENCY)) && latency)
		fields->latency = 1U << (31 - __builtin_clz(latency));
	if (keys & LSK_BY(VARIABLE))
		fields->variable = lsk_variables_find(variables, event->pid, address, &offset);
	if (keys & LSK_BY_LOCATION)
		fields->pid = lsk_access_owner(event);

	if (keys & LSK_BY(ADDRESS)) {
		fields->address = address;
		fields->offset = offset;
	} else if (keys & LSK_BY(CACHELINE)) {
		fields->address = address - address % LSK_CACHE_LINE;
	} else if (keys & LSK_BY(PAGE)) {
		fields->address = address - address % LSK_PAGE;
	}
}

static void origin_describe(struct lsk_access_fields *fields, unsigned int keys,
			    struct lsk_symbols *symbols, const struct lsk_sampled_access *access)
{
	const struct lsk_event *event = access->event;
	const struct lsk_frame *frame = access->frame;

	if (keys & LSK_BY(COMM))
		fields->comm = lsk_symbols_thread_name(symbols, event->tid);
	if (keys & LSK_BY(TID))
		fields->tid = event->tid;
	if (keys & LSK_BY(CPU))
		fields->cpu = event->cpu;
	if (keys & LSK_BY(TYPE))
		fields->type = access->field->type;
	/* Whatever the reasons, there is one row for what is unknown. */
	if (keys & LSK_BY(FIELD))
		fields->field = access->field->untyped ?
					lsk_field_untyped(LSK_UNTYPED_NO_VARIABLE) :
					access->field;
	if (keys & LSK_BY(SYMBOL))
		fields->symbol = frame->symbol;
	if (keys & LSK_BY(DSO))
		fields->dso = frame->symbol->object;
	if (keys & LSK_BY(SRCLINE))
		fields->srcline = lsk_frame_srcline(frame);
	if (keys & LSK_BY(INSN))
		fields->insn = frame;
}

/* Fields are compared as bytes, so their padding is cleared too. */
static void fields_init(struct lsk_access_fields *fields, const char *event, bool store)
{
	memset(fields, 0, sizeof(*fields));
	fields->event = event;
	fields->store = store;
}

static struct lsk_access_row *row_get(struct lsk_accesses *accesses,
				      const struct lsk_access_fields *fields)
{
	struct lsk_interned *entry = accesses->last;

	/* Samples in a row often share a coarse key, and comparing is faster than hashing. */
	if (!entry || memcmp(entry->bytes, fields, entry->size) != 0)
		accesses->last = entry = lsk_intern(&accesses->index, fields, sizeof(*fields));
	if (!entry->value) {
		const struct lsk_access_row row = { *fields, .arrival = accesses->rows.count };

		entry->value = *lsk_vec_push(&accesses->rows, g_memdup2(&row, sizeof(row)));
	}
	return entry->value;
}

void lsk_accesses_add(struct lsk_accesses *accesses, struct lsk_variables *variables,
		      const struct lsk_sampled_access *access)
{
	const struct lsk_sample *sample = &access->event->sample;
	const struct lsk_access *source = &sample->memory.access;
	struct lsk_access_fields fields;

	fields_init(&fields, access->event_name, access->store);
	data_describe(&fields, accesses->keys, variables, access->event);
	origin_describe(&fields, accesses->keys, variables->symbols, access);
	lsk_access_tally_add(&row_get(accesses, &fields)->tally,
			     &(struct lsk_access_tally){ 1, sample->period, sample->memory.latency,
							 source->hitm, source->tlb_miss,
							 source->locked });
}

static int whole_compare(const struct lsk_access_row *a, const struct lsk_access_row *b)
{
	return LSK_COMPARE(a->fields.store, b->fields.store) ?:
		       strcmp(a->fields.event, b->fields.event);
}

static int share_compare(const void *left, const void *right)
{
	const struct lsk_access_row *const *a = left, *const *b = right;

	return whole_compare(*a, *b)				 ?:
		       LSK_COMPARE((*b)->percent, (*a)->percent) ?:
		       LSK_COMPARE((*a)->arrival, (*b)->arrival);
}

static int latency_compare(const void *left, const void *right)
{
	const struct lsk_access_row *const *a = left, *const *b = right;

	return whole_compare(*a, *b) ?: LSK_COMPARE((*a)->fields.latency, (*b)->fields.latency);
}

static double share_of(const struct lsk_access_tally *part, const struct lsk_access_tally *whole)
{
	if (whole->latency)
		return 100.0 * part->latency / whole->latency;
	if (whole->period)
		return 100.0 * part->period / whole->period;
	return 100.0 * part->samples / whole->samples;
}

void lsk_accesses_finish(struct lsk_accesses *accesses, struct lsk_accesses *wholes)
{
	struct lsk_access_fields fields;

	lsk_vec_for_each(item, &accesses->rows) {
		struct lsk_access_row *row = *item;

		fields_init(&fields, row->fields.event, row->fields.store);
		row->whole = row_get(wholes, &fields);
		row->percent = share_of(&row->tally, &row->whole->tally);
	}
	lsk_vec_sort(&accesses->rows,
		     accesses->keys == LSK_BY(LATENCY) ? latency_compare : share_compare);
}

void lsk_accesses_free(struct lsk_accesses *accesses)
{
	lsk_vec_free(&accesses->rows);
	lsk_intern_free_full(&accesses->index, free);
}
