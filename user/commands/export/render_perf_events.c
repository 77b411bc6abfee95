// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <string.h>
#include <sys/mman.h>

#include "commands/export/perf_writer.h"
#include "format/perf/header.h"
#include "symbols/code/listing.h"

/* With the most branch records, a sample stays well below a record's 64 KiB. */
#define FRAMES_MAX   4096
#define BRANCHES_MAX 1024
/* perf holds and sorts up to two rounds. */
#define ROUND_RECORDS 4096

static void word_add(struct lsk_perf_writer *writer, uint64_t word)
{
	lsk_vec_push(&writer->words, word);
}

static void pair_add(struct lsk_perf_writer *writer, uint32_t first, uint32_t second)
{
	word_add(writer, (uint64_t)second << 32 | first);
}

static void bytes_add(struct lsk_perf_writer *writer, const void *bytes, size_t size, size_t words)
{
	size_t at = writer->words.count;

	while (words--)
		word_add(writer, 0);
	memcpy(writer->words.items + at, bytes, size);
}

static void text_add(struct lsk_perf_writer *writer, const char *text)
{
	size_t length = strnlen(text, PATH_MAX - 1);

	bytes_add(writer, text, length, length / sizeof(uint64_t) + 1);
}

static void record_finish(struct lsk_perf_writer *writer, uint32_t type, uint16_t misc)
{
	size_t size = writer->words.count * sizeof(uint64_t);
	const struct perf_event_header header = { type, misc, sizeof(header) + size };

	lsk_perf_writer_put(writer, &header, sizeof(header));
	if (size)
		lsk_perf_writer_put(writer, writer->words.items, size);
	writer->words.count = 0;
}

static uint64_t event_ns(const struct lsk_perf_writer *writer, const struct lsk_event *event)
{
	return event->time ? lsk_stream_time_to_ns(writer->reader->stream, event->time) : 0;
}

/* Every record but a sample ends with who, when and where. */
static void sideband_finish(struct lsk_perf_writer *writer, const struct lsk_event *event,
			    uint32_t type, uint16_t misc)
{
	pair_add(writer, event->pid, event->tid);
	word_add(writer, event_ns(writer, event));
	if (writer->sample_type & PERF_SAMPLE_CPU)
		pair_add(writer, LSK_MAX(event->cpu, 0), 0);
	word_add(writer, 1);
	record_finish(writer, type, misc);
}

static void mmap_write(struct lsk_perf_writer *writer, const struct lsk_event *event)
{
	uint8_t identity[4 + LSK_BUILD_ID_MAX] = { event->mmap.build_id_size };
	uint16_t misc =
		event->pid == LSK_ID_HIDDEN ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	if (event->mmap.build_id_size) {
		memcpy(identity + 4, event->mmap.build_id, event->mmap.build_id_size);
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	}
	pair_add(writer, event->pid, event->tid);
	word_add(writer, event->mmap.start);
	word_add(writer, event->mmap.size);
	word_add(writer, event->mmap.offset);
	bytes_add(writer, identity, sizeof(identity), sizeof(identity) / sizeof(uint64_t));
	pair_add(writer, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	text_add(writer, event->mmap.path);
	sideband_finish(writer, event, PERF_RECORD_MMAP2, misc);
}

/* A capture of ours has the kernel's symbols, but no mapping for it. */
static void kernel_write(struct lsk_perf_writer *writer)
{
	struct lsk_event event = { .pid = LSK_ID_HIDDEN, .mmap.path = LSK_PERF_KERNEL "_stext" };
	size_t size;
	g_autofree char *symbols =
		lsk_stream_chunks_join(writer->reader->stream, LSK_CHUNK_KSYMS, &size);

	event.mmap.start = event.mmap.offset =
		symbols ? lsk_kallsyms_address(symbols, "_stext") : 0;
	event.mmap.size = UINT64_MAX - event.mmap.start;
	if (event.mmap.start)
		mmap_write(writer, &event);
}

static void task_write(struct lsk_perf_writer *writer, const struct lsk_event *event)
{
	bool forks = event->type == LSK_EVENT_FORK;

	pair_add(writer, event->pid, forks ? event->fork.parent_pid : event->pid);
	pair_add(writer, event->tid, forks ? event->fork.parent_tid : event->tid);
	word_add(writer, event_ns(writer, event));
	sideband_finish(writer, event, forks ? PERF_RECORD_FORK : PERF_RECORD_EXIT, 0);
}

/* How far past a caller's frame it returns to. Negative for a function that has left by a jump. */
static int return_distance(const struct lsk_frame *frame)
{
	struct lsk_instruction instruction;

	if (frame->inexact)
		return frame->address == frame->symbol->start ? -1 : 1;
	if (!lsk_frame_decode(frame, &instruction))
		return 0;
	if (instruction.control == LSK_CONTROL_JUMP ||
	    instruction.control == LSK_CONTROL_CONDITIONAL)
		return -1;
	return instruction.control == LSK_CONTROL_CALL ? instruction.length : 0;
}

/* However the stack was taken, perf gets it checked and unwound, as if from frame pointers. */
static void chain_add(struct lsk_perf_writer *writer, const struct lsk_event *event)
{
	const struct lsk_stack *stack = lsk_symbols_stack(writer->reader->symbols, event);
	size_t count_at = writer->words.count;
	uint64_t mode = 0;

	word_add(writer, 0);
	for (size_t i = 0; i < LSK_MIN(stack->depth, FRAMES_MAX); i++) {
		const struct lsk_frame *frame = stack->frames[i];
		uint64_t wanted =
			frame->symbol->object->kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		int distance = i ? return_distance(frame) : 0;

		if (distance < 0)
			continue;
		if (mode != wanted)
			word_add(writer, wanted);
		mode = wanted;
		word_add(writer,
			 i ? lsk_symbols_address(writer->reader->symbols, event->pid, frame) +
					 distance :
			     event->sample.ip);
	}
	writer->words.items[count_at] = writer->words.count - count_at - 1;
}

static uint64_t branch_flags(uint64_t info)
{
	return (info & LSK_BRANCH_INFO_CYCLES) << LSK_PERF_BRANCH_CYCLES_SHIFT |
	       (info & LSK_BRANCH_INFO_MISPREDICT ? LSK_PERF_BRANCH_MISPREDICTED :
						    LSK_PERF_BRANCH_PREDICTED) |
	       (info & LSK_BRANCH_INFO_IN_TX ? LSK_PERF_BRANCH_IN_TX : 0) |
	       (info & LSK_BRANCH_INFO_ABORT ? LSK_PERF_BRANCH_ABORT : 0);
}

static void branches_add(struct lsk_perf_writer *writer, const struct lsk_sample *sample)
{
	size_t count = LSK_MIN(sample->nr_branches, BRANCHES_MAX);

	word_add(writer, count);
	for (size_t i = 0; i < count; i++) {
		word_add(writer, sample->branches[i].from);
		word_add(writer, sample->branches[i].to);
		word_add(writer, branch_flags(sample->branches[i].info));
	}
}

static uint16_t sample_mode(const struct lsk_sample *sample)
{
	if (sample->guest)
		return lsk_address_is_kernel(sample->ip) ? PERF_RECORD_MISC_GUEST_KERNEL :
							   PERF_RECORD_MISC_GUEST_USER;
	return lsk_address_is_kernel(sample->ip) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void sample_write(struct lsk_perf_writer *writer, const struct lsk_event *event)
{
	const struct lsk_sample *sample = &event->sample;
	uint64_t type = writer->sample_type;

	writer->met_memory |= sample->has_memory;
	writer->last_cpu = LSK_MAX(writer->last_cpu, event->cpu);
	word_add(writer, sample->event + 1);
	word_add(writer, sample->ip);
	pair_add(writer, event->pid, event->tid);
	word_add(writer, event_ns(writer, event));
	if (type & PERF_SAMPLE_ADDR)
		word_add(writer, sample->has_memory ? sample->memory.address : 0);
	if (type & PERF_SAMPLE_CPU)
		pair_add(writer, event->cpu, 0);
	word_add(writer, sample->period);
	if (type & PERF_SAMPLE_CALLCHAIN)
		chain_add(writer, event);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		branches_add(writer, sample);
	if (type & PERF_SAMPLE_WEIGHT) {
		word_add(writer, sample->has_memory ? sample->memory.latency : 0);
		word_add(writer,
			 sample->has_memory ? lsk_access_to_perf(sample->memory.access) : 0);
	}
	record_finish(writer, PERF_RECORD_SAMPLE,
		      sample_mode(sample) | (sample->exact ? PERF_RECORD_MISC_EXACT_IP : 0));
}

static void event_write(struct lsk_perf_writer *writer, const struct lsk_event *event)
{
	switch (event->type) {
	case LSK_EVENT_SAMPLE:
		sample_write(writer, event);
		break;
	case LSK_EVENT_MMAP:
		mmap_write(writer, event);
		break;
	case LSK_EVENT_COMM:
		pair_add(writer, event->pid, event->tid);
		text_add(writer, event->comm.name);
		sideband_finish(writer, event, PERF_RECORD_COMM,
				event->comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
		break;
	case LSK_EVENT_FORK:
	case LSK_EVENT_EXIT:
		task_write(writer, event);
		break;
	default:
		if (event->lost.cause != LSK_LOSS_SAMPLES &&
		    event->lost.cause != LSK_LOST_AMBIGUOUS)
			break;
		word_add(writer, event->lost.count);
		sideband_finish(writer, event, PERF_RECORD_LOST_SAMPLES, 0);
	}
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct lsk_perf_writer *writer = context;

	event_write(writer, event);
	if (++writer->events % ROUND_RECORDS == 0)
		record_finish(writer, LSK_PERF_RECORD_FINISHED_ROUND, 0);
}

void lsk_perf_events_write(struct lsk_perf_writer *writer)
{
	const struct lsk_description *description = writer->reader->description;
	const unsigned int events = LSK_EVENTS_SIDEBAND | LSK_EVENT_BIT(LSK_EVENT_SAMPLE) |
				    LSK_EVENT_BIT(LSK_EVENT_LOST);

	if (!description->from_perf)
		kernel_write(writer);
	writer->events = 0;
	lsk_reader_visit(writer->reader, events, event_take, writer);
	if (description->dropped) {
		word_add(writer, description->dropped);
		sideband_finish(writer, &(struct lsk_event){ 0 }, PERF_RECORD_LOST_SAMPLES,
				LSK_PERF_MISC_LOST_TO_FILTER);
	}
	record_finish(writer, LSK_PERF_RECORD_FINISHED_ROUND, 0);
}
