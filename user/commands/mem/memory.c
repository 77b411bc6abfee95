// SPDX-License-Identifier: GPL-2.0
#include "commands/mem/memory.h"

#include "format/hardware/ibs.h"

static bool event_is_access(const struct lsk_event *event)
{
	return event->type == LSK_EVENT_SAMPLE && event->sample.has_memory;
}

static void access_add(void *context, const struct lsk_event *event)
{
	struct lsk_memory *memory = context;
	const struct lsk_description *description = memory->profile.description;

	if (!event_is_access(event))
		return;
	memory->accesses++;
	memory->has_levels |= event->sample.memory.access.level != LSK_LEVEL_UNKNOWN;
	lsk_accesses_add(&memory->wholes, &memory->variables, description, event);
	lsk_vec_for_each(grouping, &memory->groupings)
		lsk_accesses_add(grouping, &memory->variables, description, event);
	if (memory->with_sharing)
		lsk_sharing_watch(&memory->sharing, event);
}

static void user_add(void *context, const struct lsk_event *event)
{
	struct lsk_memory *memory = context;

	if (event_is_access(event))
		lsk_sharing_add_user(&memory->sharing, &memory->variables,
				     memory->profile.description, event);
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

int lsk_memory_read(struct lsk_memory *memory, struct lsk_reader *reader)
{
	memory->variables.symbols = reader->symbols;
	memory->unknown_cpu = unknown_cpu_find(reader->description);
	lsk_profile_visit(&memory->profile, reader, access_add, memory);
	if (!memory->accesses)
		return lsk_fail(
			LSK_ERR_UNSUPPORTED,
			"no sample of %s%s has a data address; get them with 'lowskid record --mem'",
			lsk_stream_name(reader->stream),
			memory->profile.filter ? " that the filters keep" : "");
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
	lsk_profile_free(&memory->profile);
}
