// SPDX-License-Identifier: GPL-2.0
/*
 * Writes perf.data in pipe mode with what perf cannot be made to record without BPF, a PMU or luck.
 * Its user code is this program's own. The tests have perf read the same file.
 */
#include <execinfo.h>
#include <inttypes.h>
#include <string.h>

#include "base/containers/vec.h"
#include "format/perf/layout.h"
#include "workloads/workload.h"

#define USAGE "off-cpu|filtered|levels|deferred|kernel >FILE"

#define PID	     700
#define ID	     1
#define KERNEL_START 0xffffffff81000000
#define FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_PERIOD)
/* Among an attribute's flags, which follow its read_format. */
#define DEFER_CALLCHAIN (1ULL << 38)

struct stack {
	void *frames[32];
	int depth;
};

static LSK_VEC(char) record;
static uint64_t now = 1000000000;

static void bytes_add(const void *bytes, size_t size)
{
	lsk_vec_reserve(&record, record.count + size);
	memcpy(record.items + record.count, bytes, size);
	record.count += size;
}

static void word_add(uint64_t word)
{
	bytes_add(&word, sizeof(word));
}

static void thread_add(uint32_t pid, uint32_t tid)
{
	word_add((uint64_t)tid << 32 | pid);
}

static void text_add(const char *text)
{
	bytes_add(text, strlen(text));
	bytes_add(&(uint64_t){ 0 }, 8 - strlen(text) % 8);
}

static void record_write(uint32_t type, uint16_t misc)
{
	const struct perf_event_header header = { type, misc, sizeof(header) + record.count };

	fwrite(&header, sizeof(header), 1, stdout);
	if (record.count)
		fwrite(record.items, 1, record.count, stdout);
	record.count = 0;
}

static void sideband_write(uint32_t type, uint16_t misc, uint64_t time)
{
	thread_add(PID, PID);
	word_add(time);
	word_add(ID);
	record_write(type, misc);
}

static void mmap_write(uint32_t pid, uint64_t start, uint64_t end, uint64_t offset,
		       const char *path)
{
	thread_add(pid, pid);
	word_add(start);
	word_add(end - start);
	word_add(offset);
	text_add(path);
	sideband_write(PERF_RECORD_MMAP,
		       pid == PID ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL, 0);
}

static void mappings_write(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	uint64_t start, end, offset;
	char line[512], modes[5], path[256];

	mmap_write(-1, KERNEL_START, KERNEL_START + 0x3000, KERNEL_START, LSK_PERF_KERNEL "_text");
	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %255[^\n]",
			   &start, &end, modes, &offset, path) == 5 &&
		    modes[2] == 'x')
			mmap_write(PID, start, end, offset, path);
	}
	fclose(maps);
}

static void file_begin(const char *name, uint64_t config, uint64_t fields, uint64_t flags)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = config,
					.sample_period = 1,
					.sample_type = FIELDS | fields,
					.sample_id_all = 1 };

	fputs(LSK_PERF_MAGIC, stdout);
	fwrite(&(uint64_t){ LSK_PERF_PIPE_HEADER }, sizeof(uint64_t), 1, stdout);
	bytes_add(&attr, sizeof(attr));
	((uint64_t *)record.items)[offsetof(struct perf_event_attr, read_format) / 8 + 1] |= flags;
	word_add(ID);
	record_write(LSK_PERF_RECORD_ATTR, 0);

	word_add(LSK_PERF_UPDATE_NAME);
	word_add(ID);
	text_add(name);
	record_write(LSK_PERF_RECORD_EVENT_UPDATE, 0);

	thread_add(PID, PID);
	text_add("engine");
	sideband_write(PERF_RECORD_COMM, 0, 0);
	mappings_write();
}

static void sample_begin(uint64_t ip, uint32_t pid, uint64_t time)
{
	word_add(ID);
	word_add(ip);
	thread_add(pid, pid);
	word_add(time);
	word_add(1);
}

static LSK_NAMED void wait_long(struct stack *stack)
{
	stack->depth = backtrace(stack->frames, LSK_ARRAY_SIZE(stack->frames));
}

static LSK_NAMED void wait_often(struct stack *stack)
{
	stack->depth = backtrace(stack->frames, LSK_ARRAY_SIZE(stack->frames) - 1);
}

/* The sample's own thread is the one that ran before. */
static void wait_write(void (*wait)(struct stack *), uint64_t time, uint64_t ns)
{
	struct stack stack;
	uint32_t size;

	wait(&stack);
	size = (5 + stack.depth) * sizeof(uint64_t) + sizeof(size);
	sample_begin(KERNEL_START, 0, time);
	bytes_add(&size, sizeof(size));
	thread_add(PID, PID);
	word_add(ns);
	word_add(1 + stack.depth);
	word_add(PERF_CONTEXT_USER);
	bytes_add(stack.frames, stack.depth * sizeof(uint64_t));
	word_add(0);
	bytes_add(&(uint32_t){ 0 }, sizeof(uint32_t));
	record_write(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
}

static void off_cpu_write(void)
{
	file_begin(LSK_PERF_OFF_CPU_EVENT, PERF_COUNT_SW_BPF_OUTPUT, PERF_SAMPLE_RAW, 0);
	wait_write(wait_long, now, 600000000);
	wait_write(wait_long, now * 2, 900000000);
	wait_write(wait_often, LSK_PERF_OFF_CPU_TIME, 500000000);
}

static void filtered_write(void)
{
	file_begin("cpu-clock", PERF_COUNT_SW_CPU_CLOCK, 0, 0);
	sample_begin((uintptr_t)wait_long, PID, now);
	record_write(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	word_add(3);
	sideband_write(PERF_RECORD_LOST_SAMPLES, 0, 0);
	word_add(500);
	sideband_write(PERF_RECORD_LOST_SAMPLES, LSK_PERF_MISC_LOST_TO_FILTER, 0);
}

/* What Linux makes of PEBS data sources 0 and 4. */
static void levels_write(void)
{
	const uint64_t load = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVLNUM, L3);
	const uint64_t sources[] = { PERF_MEM_S(LVL, MISS), PERF_MEM_S(LVL, MISS),
				     PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L3) };

	file_begin("loads", PERF_COUNT_SW_PAGE_FAULTS, PERF_SAMPLE_DATA_SRC, 0);
	for (size_t i = 0; i < LSK_ARRAY_SIZE(sources); i++) {
		sample_begin((uintptr_t)wait_long, PID, now++);
		word_add(load | sources[i]);
		record_write(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	}
}

static void kernel_sample_write(uint64_t offset, uint64_t cookie)
{
	sample_begin(KERNEL_START + offset, PID, now++);
	word_add(cookie ? 4 : 2);
	word_add(PERF_CONTEXT_KERNEL);
	word_add(KERNEL_START + offset);
	if (cookie) {
		word_add(LSK_PERF_CONTEXT_USER_DEFERRED);
		word_add(cookie);
	}
	record_write(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
}

static void chain_write(void (*wait)(struct stack *), uint64_t cookie)
{
	struct stack stack;

	wait(&stack);
	word_add(cookie);
	word_add(stack.depth);
	bytes_add(stack.frames, stack.depth * sizeof(uint64_t));
	sideband_write(LSK_PERF_RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER, now++);
}

/* A chain that comes many rounds late, one that is lost, and one that its sample follows. */
static void deferred_write(void)
{
	file_begin("cpu-clock", PERF_COUNT_SW_CPU_CLOCK, PERF_SAMPLE_CALLCHAIN, DEFER_CALLCHAIN);
	for (int i = 0; i < 10; i++) {
		kernel_sample_write(0x1000, 1);
		record_write(LSK_PERF_RECORD_FINISHED_ROUND, 0);
	}
	chain_write(wait_long, 1);
	kernel_sample_write(0x1000, 2);
	kernel_sample_write(0x1000, 3);
	chain_write(wait_often, 3);
	kernel_sample_write(0x1000, 3);
}

static void kernel_write(void)
{
	file_begin("cpu-clock", PERF_COUNT_SW_CPU_CLOCK, PERF_SAMPLE_CALLCHAIN, 0);
	kernel_sample_write(0x1010, 0);
	kernel_sample_write(0x1020, 0);
	kernel_sample_write(0x2010, 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(void);
	} files[] = {
		{ "off-cpu", off_cpu_write }, { "filtered", filtered_write },
		{ "levels", levels_write },   { "deferred", deferred_write },
		{ "kernel", kernel_write },
	};

	for (size_t i = 0; argc == 2 && i < LSK_ARRAY_SIZE(files); i++) {
		if (strcmp(argv[1], files[i].name) != 0)
			continue;
		files[i].write();
		lsk_vec_free(&record);
		return fclose(stdout) != 0;
	}
	lsk_usage_exit(USAGE);
}
