// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/memory.h"

#include "format/hardware/ibs.h"

/* A type needs no address, only the instruction. */
static bool keys_need_no_record(unsigned int keys)
{
	return (keys & LSK_BY_DATA_TYPE) && !(keys & LSK_BY_RECORD);
}

static struct lsk_sampled_access access_make(struct lsk_memory *memory,
					     const struct lsk_event *event, unsigned int keys)
{
	return lsk_sampled_access_make(memory->profile.description, event, keys,
				       memory->variables.symbols, &memory->fields);
}

static void access_add(void *context, const struct lsk_event *event)
{
	struct lsk_memory *memory = context;
	const struct lsk_sample *sample = &event->sample;
	struct lsk_sampled_access access;

	if (event->type != LSK_EVENT_SAMPLE ||
	    (!sample->has_memory && !(sample->exact && keys_need_no_record(memory->keys))))
		return;
	access = access_make(memory, event, memory->keys);
	if (!sample->has_memory && access.field->untyped == LSK_UNTYPED_NO_ACCESS)
		return;
	memory->accesses += sample->has_memory;
	memory->by_instruction += !sample->has_memory;
	if (access.field)
		memory->untyped[access.field->untyped]++;
	memory->has_levels |= sample->memory.access.level != LSK_LEVEL_UNKNOWN;
	lsk_accesses_add(&memory->wholes, &memory->variables, &access);
	lsk_vec_for_each(grouping, &memory->groupings)
		lsk_accesses_add(grouping, &memory->variables, &access);
	if (memory->with_sharing)
		lsk_sharing_watch(&memory->sharing, event);
}

static void user_add(void *context, const struct lsk_event *event)
{
	struct lsk_memory *memory = context;
	struct lsk_sampled_access access;

	if (!event->sample.has_memory || !lsk_sharing_is_contended(&memory->sharing, event))
		return;
	access = access_make(memory, event, LSK_SHARING_USER_KEYS);
	lsk_sharing_add_user(&memory->sharing, &memory->variables, &access);
}

/* Linux's driver has decoded all that perf.data has, and PEBS records wherever it took them. */
static const struct lsk_described_cpu *unknown_cpu_find(const struct lsk_description *description)
{
	bool is_raw = strcmp(description->driver, "perf") != 0;

	for (size_t i = 0; !description->from_perf && i < description->nr_cpus; i++) {
		const struct lsk_described_cpu *cpu = &description->cpus[i];

		if (cpu->vendor == LSK_VENDOR_AMD ? !lsk_ibs_knows_sources(cpu) :
						    is_raw && !lsk_access_knows_pebs(cpu))
			return cpu;
	}
	return NULL;
}

static int emptiness_refuse(const struct lsk_memory *memory, const struct lsk_reader *reader)
{
	const char *kept = memory->profile.filter ? " that the filters keep" : "";
	const char *name = lsk_stream_name(reader->stream);

	if (keys_need_no_record(memory->keys))
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"no sample of %s%s is precise and at a load or a store; get such samples with 'lowskid record --mem'",
			name, kept);
	return lsk_fail(
		LSK_ERR_UNSUPPORTED,
		"no sample of %s%s has a data address; get them with 'lowskid record --mem'%s",
		name, kept,
		memory->profile.samples > memory->profile.inexact ?
			", or use 'mem --sort type,field', which needs none" :
			"");
}

int lsk_memory_read(struct lsk_memory *memory, struct lsk_reader *reader)
{
	memory->variables.symbols = reader->symbols;
	memory->unknown_cpu = unknown_cpu_find(reader->description);
	lsk_vec_for_each(grouping, &memory->groupings)
		memory->keys |= grouping->keys;
	lsk_profile_visit(&memory->profile, reader, access_add, memory);
	if (!memory->accesses && !memory->by_instruction)
		return emptiness_refuse(memory, reader);
	lsk_vec_for_each(grouping, &memory->groupings)
		lsk_accesses_finish(grouping, &memory->wholes);
	if (!memory->sharing.lines.count)
		return 0;
	lsk_reader_visit(reader, LSK_EVENT_BIT(LSK_EVENT_SAMPLE), user_add, memory);
	lsk_sharing_finish(&memory->sharing);
	return 0;
}

void lsk_memory_free(struct lsk_memory *memory)
{
	lsk_vec_for_each(grouping, &memory->groupings)
		lsk_accesses_free(grouping);
	lsk_vec_free(&memory->groupings);
	lsk_accesses_free(&memory->wholes);
	lsk_sharing_free(&memory->sharing);
	lsk_variables_free(&memory->variables);
	lsk_fields_free(&memory->fields);
	lsk_profile_free(&memory->profile);
}
