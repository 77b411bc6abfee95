// SPDX-License-Identifier: GPL-2.0
#include "commands/export/render_perf.h"

#include <string.h>
#include <time.h>

#include "base/text.h"
#include "commands/export/perf_writer.h"

/* Of Linux 4.1, so that older readers take it too. */
#define ATTR_BYTES PERF_ATTR_SIZE_VER5

#define USUAL_FIELDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_PERIOD)

static const struct lsk_description *description_of(const struct lsk_perf_writer *writer)
{
	return writer->reader->description;
}

static void attr_put(struct lsk_perf_writer *writer, const struct lsk_described_event *event)
{
	const struct lsk_description *description = description_of(writer);
	bool timer = event->slot == LSK_SLOT_TIMER;
	/* It is known by its name. As a tracepoint, perf would ask for its format. */
	bool software = event->slot >= LSK_SLOT_SOFTWARE;
	const struct perf_event_attr attr = {
		.type = timer || software ? PERF_TYPE_SOFTWARE : PERF_TYPE_RAW,
		.size = ATTR_BYTES,
		.config = timer	   ? PERF_COUNT_SW_CPU_CLOCK :
			  software ? PERF_COUNT_SW_BPF_OUTPUT :
				     event->config,
		.sample_period = event->period ?: 1,
		.freq = !event->period,
		.sample_type = writer->sample_type,
		.exclude_user = !event->user,
		.exclude_kernel = !event->kernel,
		.exclude_callchain_kernel = !description->kernel_stacks,
		.exclude_callchain_user = description->call_graph == LSK_CALL_GRAPH_NONE,
		.precise_ip = event->precise,
		.sample_id_all = 1,
		.branch_sample_type = lsk_perf_branches_encode(description->branches),
		.use_clockid = !description->from_perf,
		.clockid = CLOCK_MONOTONIC_RAW,
	};

	lsk_perf_writer_put(writer, &attr, ATTR_BYTES);
}

static void events_describe(struct lsk_perf_writer *writer)
{
	const struct lsk_description *description = description_of(writer);

	lsk_perf_writer_put_u32(writer, description->nr_events);
	lsk_perf_writer_put_u32(writer, ATTR_BYTES);
	for (size_t i = 0; i < description->nr_events; i++) {
		attr_put(writer, &description->events[i]);
		lsk_perf_writer_put_u32(writer, 1);
		lsk_perf_writer_put_text(writer, description->events[i].name);
		lsk_perf_writer_put_u64(writer, i + 1);
	}
}

static void feature_put(struct lsk_perf_writer *writer, enum lsk_perf_feature feature)
{
	const struct lsk_description *description = description_of(writer);
	g_autofree char *cpu = NULL;

	switch (feature) {
	case LSK_PERF_FEATURE_OSRELEASE:
		lsk_perf_writer_put_text(writer, description->kernel);
		break;
	case LSK_PERF_FEATURE_ARCH:
		lsk_perf_writer_put_text(writer, "x86_64");
		break;
	case LSK_PERF_FEATURE_CPUDESC:
		cpu = lsk_format("%s%s", description->cpu_name,
				 description->emulated ? " (emulated)" : "");
		lsk_perf_writer_put_text(writer, cpu);
		break;
	case LSK_PERF_FEATURE_EVENT_DESC:
		events_describe(writer);
		break;
	case LSK_PERF_FEATURE_NRCPUS:
		lsk_perf_nrcpus_put(writer);
		break;
	case LSK_PERF_FEATURE_CPU_TOPOLOGY:
		lsk_perf_cpu_topology_put(writer);
		break;
	case LSK_PERF_FEATURE_NUMA_TOPOLOGY:
		lsk_perf_numa_topology_put(writer);
		break;
	default:
		break;
	}
}

static uint64_t features_choose(const struct lsk_description *description)
{
	return 1U << LSK_PERF_FEATURE_OSRELEASE | 1U << LSK_PERF_FEATURE_ARCH |
	       1U << LSK_PERF_FEATURE_CPUDESC | 1U << LSK_PERF_FEATURE_EVENT_DESC |
	       1U << LSK_PERF_FEATURE_NRCPUS | 1U << LSK_PERF_FEATURE_CPU_TOPOLOGY |
	       1U << LSK_PERF_FEATURE_NUMA_TOPOLOGY |
	       (description->branches ? 1U << LSK_PERF_FEATURE_BRANCH_STACK : 0);
}

/* A table of where each feature is, and then the features. */
static void features_put(struct lsk_perf_writer *writer, uint64_t features)
{
	struct lsk_perf_writer ahead = *writer;

	ahead.out = NULL;
	ahead.size += __builtin_popcountll(features) * sizeof(struct lsk_perf_section);
	for (uint64_t rest = features; rest; rest &= rest - 1) {
		uint64_t offset = ahead.size;

		feature_put(&ahead, __builtin_ctzll(rest));
		lsk_perf_writer_put_u64(writer, offset);
		lsk_perf_writer_put_u64(writer, ahead.size - offset);
	}
	for (uint64_t rest = features; rest; rest &= rest - 1)
		feature_put(writer, __builtin_ctzll(rest));
}

/* The header, each event's id, and their attributes. */
static void front_put(struct lsk_perf_writer *writer, uint64_t data_size)
{
	const struct lsk_description *description = description_of(writer);
	size_t count = description->nr_events;
	struct lsk_perf_file_header header = {
		.magic = LSK_PERF_MAGIC,
		.size = sizeof(header),
		.attr_size = ATTR_BYTES + sizeof(struct lsk_perf_section),
		.features = { features_choose(description) },
	};

	header.attrs.offset = sizeof(header) + count * sizeof(uint64_t);
	header.attrs.size = count * header.attr_size;
	header.data =
		(struct lsk_perf_section){ header.attrs.offset + header.attrs.size, data_size };
	lsk_perf_writer_put(writer, &header, sizeof(header));
	for (size_t i = 0; i < count; i++)
		lsk_perf_writer_put_u64(writer, i + 1);
	for (size_t i = 0; i < count; i++) {
		attr_put(writer, &description->events[i]);
		lsk_perf_writer_put_u64(writer, sizeof(header) + i * sizeof(uint64_t));
		lsk_perf_writer_put_u64(writer, sizeof(uint64_t));
	}
}

void lsk_perf_data_print(struct lsk_reader *reader, FILE *out)
{
	const struct lsk_description *description = reader->description;
	struct lsk_perf_writer writer = { reader, .sample_type = USUAL_FIELDS };
	uint64_t data_size;

	if (!description->no_cpus)
		writer.sample_type |= PERF_SAMPLE_CPU;
	if (description->call_graph != LSK_CALL_GRAPH_NONE || description->kernel_stacks)
		writer.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (description->branches)
		writer.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	lsk_perf_events_write(&writer);
	/* Only the samples themselves say whether they have data addresses. */
	if (writer.met_memory) {
		writer.sample_type |= LSK_PERF_MEMORY_FIELDS;
		writer.size = 0;
		lsk_perf_events_write(&writer);
	}

	lsk_perf_topology_choose(&writer);
	data_size = writer.size;
	writer.size = 0;
	writer.out = out;
	front_put(&writer, data_size);
	lsk_perf_events_write(&writer);
	features_put(&writer, features_choose(description));
	lsk_vec_free(&writer.words);
	lsk_vec_free(&writer.topology);
}

void lsk_kallsyms_print(struct lsk_stream *stream, FILE *out)
{
	size_t size;
	g_autofree char *text = lsk_stream_chunks_join(stream, LSK_CHUNK_KSYMS, &size);

	for (char *rest = text; rest && *rest;) {
		char *module = strsep(&rest, "\n");

		lsk_text_print(out, strsep(&module, "\t"));
		fputs(module ? "\t" : "", out);
		lsk_text_print(out, module ?: "");
		fputc('\n', out);
	}
}
