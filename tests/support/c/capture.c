// SPDX-License-Identifier: GPL-2.0
#include "support/c/capture.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>

#include "base/containers/vec.h"
#include "format/native/writer.h"

#define CHUNK_WORDS (1U << 17)
#define LBR_DEPTH   32

struct words {
	LSK_VEC(uint64_t) all;
};

struct lsk_fake {
	char *path;
	char *directory;
	struct lsk_writer *writer;
	json_t *meta;
	json_t *end;
	bool meta_written;
	int nr_cpus;
	struct words *lanes; /* The sideband, then the CPUs. */
};

static void must(bool done)
{
	if (done)
		return;
	lsk_note("cannot build a capture: %s", lsk_error_message());
	exit(1);
}

static void json_merge(json_t *into, const char *json)
{
	char *text = lsk_strdup(json);
	json_t *object;

	for (char *quote = text; (quote = strchr(quote, '\''));)
		*quote = '"';
	object = json_loads(text, 0, NULL);
	lsk_error_set("%s is not a JSON object", text);
	must(json_object_update_recursive(into, object) == 0);
	json_decref(object);
	free(text);
}

void lsk_fake_describe(struct lsk_fake *fake, const char *json)
{
	json_merge(fake->meta, json);
	fake->meta_written = false;
}

void lsk_fake_describe_end(struct lsk_fake *fake, const char *json)
{
	json_merge(fake->end, json);
}

struct lsk_fake *lsk_fake_new(const char *path, int nr_cpus)
{
	struct lsk_fake *fake = lsk_alloc(sizeof(*fake));
	json_t *cpus = json_array();

	if (!path) {
		fake->directory = lsk_format("%s/lowskid-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		must(mkdtemp(fake->directory));
	}
	fake->path = path ? lsk_strdup(path) : lsk_format("%s/capture", fake->directory);
	fake->writer = lsk_writer_open(fake->path);
	must(fake->writer);
	fake->nr_cpus = nr_cpus;
	fake->lanes = lsk_alloc_array(nr_cpus + 1, sizeof(*fake->lanes));

	for (int cpu = 0; cpu < nr_cpus; cpu++)
		json_array_append_new(cpus,
				      json_pack("{si ss si si si si si}", "cpu", cpu, "vendor",
						"intel", "family", 6, "model", 0x6a, "pebs_format",
						4, "lbr_format", 5, "lbr_depth", LBR_DEPTH));
	fake->meta = json_pack("{so}", "cpus", cpus);
	fake->end = json_object();
	lsk_fake_describe(
		fake, "{'host': {'kernel': 'none', 'cpu': 'synthetic', 'tsc_khz': 1000000},"
		      " 'events': [{'name': 'cycles:ppp', 'slot': 0, 'period': 1000, 'precise': 3},"
		      "            {'name': 'cpu-clock', 'slot': 64, 'period': 1000}],"
		      " 'capture': {'module': true, 'call_graph': 'none', 'batched': true,"
		      "             'kernel_events': 255}}");
	return fake;
}

static void meta_write(struct lsk_fake *fake)
{
	if (!fake->meta_written)
		must(!lsk_writer_add_json(fake->writer, LSK_CHUNK_META, fake->meta));
	fake->meta_written = true;
}

void lsk_fake_chunk(struct lsk_fake *fake, enum lsk_chunk_kind kind, uint32_t stream,
		    const void *bytes, size_t size)
{
	meta_write(fake);
	must(!lsk_writer_add(fake->writer, kind, stream, bytes, size));
}

static void lane_flush(struct lsk_fake *fake, int cpu)
{
	struct words *lane = &fake->lanes[cpu + 1];

	if (lane->all.count)
		lsk_fake_chunk(fake, cpu < 0 ? LSK_CHUNK_SIDEBAND : LSK_CHUNK_RING, LSK_MAX(cpu, 0),
			       lane->all.items, lane->all.count * sizeof(uint64_t));
	lane->all.count = 0;
}

void lsk_fake_flush(struct lsk_fake *fake)
{
	meta_write(fake);
	for (int cpu = LSK_FAKE_SIDEBAND; cpu < fake->nr_cpus; cpu++)
		lane_flush(fake, cpu);
}

const char *lsk_fake_finish(struct lsk_fake *fake, bool ended)
{
	lsk_fake_flush(fake);
	if (ended)
		must(!lsk_writer_add_json(fake->writer, LSK_CHUNK_END, fake->end));
	must(!lsk_writer_close(fake->writer));
	return fake->path;
}

void lsk_fake_free(struct lsk_fake *fake)
{
	if (fake->directory) {
		unlink(fake->path);
		rmdir(fake->directory);
	}
	for (int i = 0; i <= fake->nr_cpus; i++)
		lsk_vec_free(&fake->lanes[i].all);
	json_decref(fake->meta);
	json_decref(fake->end);
	free(fake->lanes);
	free(fake->directory);
	free(fake->path);
	free(fake);
}

static void words_add(struct words *words, const void *bytes, size_t size)
{
	size_t count = (size + 7) / 8;

	if (!count)
		return;
	lsk_vec_reserve(&words->all, words->all.count + count);
	words->all.items[words->all.count + count - 1] = 0;
	memcpy(words->all.items + words->all.count, bytes, size);
	words->all.count += count;
}

void lsk_fake_record(struct lsk_fake *fake, int cpu, const void *record, size_t size)
{
	struct words *lane = &fake->lanes[cpu + 1];
	size_t start = lane->all.count;
	uint16_t count = (size + 7) / 8;

	words_add(lane, record, size);
	memcpy((char *)&lane->all.items[start] + offsetof(struct lsk_record, words), &count,
	       sizeof(count));
	if (lane->all.count >= CHUNK_WORDS)
		lane_flush(fake, cpu);
}

static void words_record(struct lsk_fake *fake, int cpu, struct words *words)
{
	lsk_fake_record(fake, cpu, words->all.items, words->all.count * sizeof(uint64_t));
	lsk_vec_free(&words->all);
}

void lsk_fake_timed(struct lsk_fake *fake, int cpu, uint64_t tsc, uint8_t type, uint32_t arg)
{
	struct lsk_record_timed record = { { .type = type, .arg = arg }, tsc };

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}

void lsk_fake_lost(struct lsk_fake *fake, int cpu, uint64_t tsc, enum lsk_loss cause,
		   uint64_t count)
{
	uint8_t type = cpu < 0 ? LSK_SIDEBAND_LOST : LSK_RECORD_LOST;
	struct lsk_record_lost record = { { .type = type, .arg = cause }, tsc, count };

	lsk_fake_record(fake, cpu, &record, sizeof(record));
}

static void part_add(struct words *words, enum lsk_part_type type, const void *items, size_t count,
		     size_t size)
{
	struct lsk_record part = { .type = type, .words = 1 + count * size / 8, .arg = count };

	if (!items)
		return;
	words_add(words, &part, sizeof(part));
	words_add(words, items, count * size);
}

void lsk_fake_sample(struct lsk_fake *fake, const struct lsk_fake_sample *sample)
{
	struct lsk_record_sample record = { { .type = LSK_RECORD_SAMPLE, .arg = sample->slot },
					    sample->tsc,
					    sample->pid,
					    sample->tid,
					    sample->ip };
	struct words words = { 0 };

	words_add(&words, &record, sizeof(record));
	part_add(&words, LSK_PART_LBR, sample->branches, sample->nr_branches,
		 sizeof(struct lsk_branch));
	part_add(&words, LSK_PART_KERNEL_STACK, sample->kernel_stack, sample->nr_kernel_stack, 8);
	part_add(&words, LSK_PART_USER_STACK, sample->user_stack, sample->nr_user_stack, 8);
	words_record(fake, sample->cpu, &words);
}

void lsk_fake_pebs(struct lsk_fake *fake, const struct lsk_fake_sample *sample)
{
	struct {
		struct lsk_record_pebs batch;
		uint64_t groups;
		uint64_t ip;
		uint64_t counters;
		uint64_t tsc;
		struct lsk_branch branches[LBR_DEPTH];
	} record = {
		.batch = { { .type = LSK_RECORD_PEBS, .arg = 1 },
			   sample->tsc,
			   sample->pid,
			   sample->tid },
		.ip = sample->ip,
		.counters = 1ULL << sample->slot,
		.tsc = sample->tsc,
	};
	size_t size = sizeof(record) - (sample->branches ? 0 : sizeof(record.branches));

	record.groups = (uint64_t)(size - sizeof(record.batch)) << 48;
	if (sample->branches) {
		record.groups |= (LBR_DEPTH - 1) << 24 | 0x8;
		memcpy(record.branches, sample->branches,
		       LSK_MIN(sample->nr_branches, LBR_DEPTH) * sizeof(struct lsk_branch));
	}
	lsk_fake_record(fake, sample->cpu, &record, size);
}

static void named_record(struct lsk_fake *fake, const void *record, size_t size, const char *name)
{
	struct words words = { 0 };

	words_add(&words, record, size);
	words_add(&words, name, strlen(name) + 1);
	words_record(fake, LSK_FAKE_SIDEBAND, &words);
}

void lsk_fake_mmap(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, uint64_t start, uint64_t size,
		   uint64_t offset, const char *path)
{
	struct lsk_sideband_mmap record = {
		{ .type = LSK_SIDEBAND_MMAP }, tsc, pid, pid, start, size, .offset = offset
	};

	named_record(fake, &record, sizeof(record), path);
}

/* The loader gives addresses as numbers. */
static const void *address_to_pointer(uintptr_t address)
{
	return (const void *)address;
}

static void build_id_find(const struct dl_phdr_info *info, struct lsk_sideband_mmap *record)
{
	for (const Elf64_Phdr *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		for (size_t at = 0; segment->p_type == PT_NOTE && at < segment->p_memsz;) {
			const Elf64_Nhdr *note =
				address_to_pointer(info->dlpi_addr + segment->p_vaddr + at);
			size_t head = sizeof(*note) + (note->n_namesz + 3) / 4 * 4;

			if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= LSK_BUILD_ID_MAX) {
				record->head.arg = note->n_descsz;
				memcpy(record->build_id, (const char *)note + head, note->n_descsz);
			}
			at += head + (note->n_descsz + 3) / 4 * 4;
		}
	}
}

struct self {
	struct lsk_fake *fake;
	uint64_t tsc;
	uint32_t pid;
};

static int object_add(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct self *self = context;
	struct lsk_sideband_mmap record = {
		{ .type = LSK_SIDEBAND_MMAP }, self->tsc, self->pid, .tid = self->pid
	};
	bool vdso = info->dlpi_addr && info->dlpi_addr == getauxval(AT_SYSINFO_EHDR);
	char *path = realpath(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", NULL);

	(void)size;
	build_id_find(info, &record);
	for (const Elf64_Phdr *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || (!path && !vdso))
			continue;
		record.start = info->dlpi_addr + segment->p_vaddr;
		record.size = segment->p_memsz;
		record.offset = segment->p_offset;
		named_record(self->fake, &record, sizeof(record), vdso ? "[vdso]" : path);
	}
	free(path);
	return 0;
}

void lsk_fake_mmap_self(struct lsk_fake *fake, uint64_t tsc, uint32_t pid)
{
	dl_iterate_phdr(object_add, &(struct self){ fake, tsc, pid });
}

void lsk_fake_mmap_line(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, char *line)
{
	struct lsk_sideband_mmap record = { { .type = LSK_SIDEBAND_MMAP }, tsc, pid, .tid = pid };
	const char *path = strpbrk(line, "/[") ?: "//anon";
	const void *id;
	Elf *elf;
	int fd;

	record.start = strtoull(line, &line, 16);
	record.size = strtoull(line + 1, &line, 16) - record.start;
	if (line[3] != 'x')
		return;
	record.offset = strtoull(line + 5, NULL, 16);

	elf_version(EV_CURRENT);
	fd = open(path, O_RDONLY);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && dwelf_elf_gnu_build_id(elf, &id) == LSK_BUILD_ID_MAX) {
		record.head.arg = LSK_BUILD_ID_MAX;
		memcpy(record.build_id, id, LSK_BUILD_ID_MAX);
	}
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	named_record(fake, &record, sizeof(record), path);
}

void lsk_fake_comm(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, uint32_t tid,
		   const char *name, bool exec)
{
	struct lsk_sideband_comm record = {
		{ .type = LSK_SIDEBAND_COMM, .flags = exec ? LSK_COMM_EXEC : 0 }, tsc, pid, tid
	};

	named_record(fake, &record, sizeof(record), name);
}

void lsk_fake_fork(struct lsk_fake *fake, uint64_t tsc, uint32_t pid, uint32_t tid,
		   uint32_t parent_pid)
{
	struct lsk_sideband_fork record = {
		{ .type = LSK_SIDEBAND_FORK }, tsc, pid, tid, parent_pid, parent_pid
	};

	lsk_fake_record(fake, LSK_FAKE_SIDEBAND, &record, sizeof(record));
}
