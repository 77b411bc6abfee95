// SPDX-License-Identifier: GPL-2.0
/* Only the records and features that are known to name no task and no argument are copied whole. */
#include <unistd.h>

#include "base/files/create.h"
#include "format/perf/sample.h"
#include "format/redact/copy.h"

/* perf unpacks a compressed record into a buffer of the size of its ring, which may be one page. */
#define PACKED_BYTES 4096
#define BLOCK_BYTES  (1U << 15)

struct copy {
	struct lsk_input *input;
	struct lsk_redaction *redaction;
	struct lsk_perf_header header;
	struct lsk_perf_records records;
	struct lsk_perf_sample sample;
	FILE *out;
	ZSTD_CCtx *zstd;
	GByteArray *body;	/* For a sample that is written anew. */
	LSK_VEC(char) unpacked; /* Records that wait to be compressed. */
	struct {
		struct perf_event_header header;
		char body[UINT16_MAX];
	} __attribute__((aligned(8))) record;
};

static bool feature_is_kept(const struct copy *copy, uint64_t feature)
{
	if (feature == LSK_PERF_FEATURE_CMDLINE || feature == LSK_PERF_FEATURE_TRACING_DATA)
		return copy->redaction->keeps_tasks; /* The second has the names of recent tasks. */
	switch (feature) {
	case LSK_PERF_FEATURE_AUXTRACE: /* Offsets in the file, which perf can do without. */
	case LSK_PERF_FEATURE_BPF_PROG_INFO:
	case LSK_PERF_FEATURE_BPF_BTF:
		return false;
	default:
		return feature <= LSK_PERF_FEATURE_LAST_KNOWN;
	}
}

static bool build_id_is_kept(struct copy *copy, const struct perf_event_header *header,
			     struct lsk_cursor body)
{
	if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL ||
	    copy->redaction->keeps_tasks)
		return true;
	lsk_cursor_take(&body, 1, sizeof(uint32_t) + LSK_BUILD_ID_MAX + 4);
	return lsk_redaction_has_path(copy->redaction, lsk_cursor_text(&body, body.left));
}

static bool mmap_is_kept(struct copy *copy, const struct lsk_perf_record *record)
{
	struct lsk_event event = { .type = LSK_EVENT_MMAP };
	struct lsk_cursor body = record->body;

	event.pid = lsk_cursor_u32(&body);
	lsk_cursor_u32(&body);
	event.mmap.start = lsk_cursor_u64(&body);
	lsk_cursor_take(&body, record->header.type == PERF_RECORD_MMAP2 ? 6 : 2, sizeof(uint64_t));
	event.mmap.path = lsk_cursor_text(&body, body.left);
	return lsk_redaction_apply(copy->redaction, &event);
}

static bool comm_redact(struct copy *copy, struct lsk_cursor body)
{
	struct lsk_event event = { .type = LSK_EVENT_COMM };
	size_t room;
	char *name;

	lsk_cursor_u32(&body);
	event.tid = lsk_cursor_u32(&body);
	name = (char *)body.at;
	room = body.left;
	event.comm.name = lsk_cursor_text(&body, room);
	if (body.overrun || room < sizeof(LSK_REDACTED_NAME))
		return false;
	lsk_redaction_apply(copy->redaction, &event);
	if (event.comm.name != name)
		strncpy(name, event.comm.name, LSK_MAX(strlen(name), sizeof(LSK_REDACTED_NAME)));
	return true;
}

static void body_add(struct copy *copy, const void *from, const void *to)
{
	g_byte_array_append(copy->body, from, (const char *)to - (const char *)from);
}

/* Adds the user frames to the call chain, in the room that the stack leaves. Returns its end. */
static const char *chain_extend(struct copy *copy, uint32_t tid)
{
	const struct lsk_perf_sample *sample = &copy->sample;
	const uint64_t *chain = (const uint64_t *)sample->chain, *addresses;
	const uint64_t marker = PERF_CONTEXT_USER;
	size_t count =
		lsk_redaction_find_stack(copy->redaction, tid, &sample->snapshot, &addresses);
	uint64_t kept = 0, total;

	count = LSK_MIN(count, sample->snapshot.size / sizeof(*chain));
	while (kept < *chain && (!count || chain[1 + kept] != marker))
		kept++;
	total = kept + (count ? 1 + count : 0);
	body_add(copy, &total, &total + 1);
	body_add(copy, chain + 1, chain + 1 + kept);
	if (count) {
		body_add(copy, &marker, &marker + 1);
		body_add(copy, addresses, addresses + count);
	}
	return (const char *)(chain + 1 + *chain);
}

/* Leaves a sample as perf writes one of a kernel thread: with no user registers, and no stack. */
static void snapshot_replace(struct copy *copy, const struct perf_event_attr *attr, uint32_t tid)
{
	const struct lsk_perf_sample *sample = &copy->sample;
	const char *at = copy->record.body;
	const char *end = (const char *)&copy->record + copy->record.header.size;
	const uint64_t none[2] = { 0 };

	g_byte_array_set_size(copy->body, 0);
	if (sample->chain) {
		body_add(copy, at, sample->chain);
		at = chain_extend(copy, tid);
	}
	body_add(copy, at, sample->user_state);
	body_add(copy, none, none + (attr->sample_type & PERF_SAMPLE_REGS_USER ? 2 : 1));
	body_add(copy, sample->user_state_end, end);
	memcpy(copy->record.body, copy->body->data, copy->body->len);
	copy->record.header.size = sizeof(copy->record.header) + copy->body->len;
}

/* Whether it stays. One that cannot be decoded may hold anything. */
static bool sample_redact(struct copy *copy, const struct lsk_perf_record *record)
{
	struct lsk_perf_identity identity;
	const struct lsk_perf_event *source;
	const struct lsk_cursor *raw = &copy->sample.raw_data;
	bool is_whole, has_stack;
	struct lsk_event event;

	if (!lsk_perf_identify(&copy->header, record, &identity))
		return !copy->redaction->has_snapshots;
	source = &copy->header.events.items[identity.event];
	if (source->off_cpu)
		return true;
	is_whole = lsk_perf_sample_decode(&copy->sample, &source->attr, false, record, &event);
	has_stack = source->attr.sample_type & PERF_SAMPLE_STACK_USER;
	/* The fields of tracepoints and what BPF programs write hold names and paths. */
	if (raw->at && !copy->redaction->keeps_tasks &&
	    (source->attr.type == PERF_TYPE_TRACEPOINT || source->attr.type == PERF_TYPE_SOFTWARE))
		memset((char *)raw->at, 0, raw->left);
	if (is_whole && has_stack && copy->sample.snapshot.size)
		snapshot_replace(copy, &source->attr, identity.tid);
	return is_whole || !has_stack;
}

/* Whether it stays. Its body is the copy's own. */
static bool record_redact(struct copy *copy, const struct lsk_perf_record *record)
{
	struct lsk_cursor body = record->body;

	if (record->header.type == PERF_RECORD_SAMPLE)
		return sample_redact(copy, record);
	if (copy->redaction->keeps_tasks)
		return true;
	switch (record->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return mmap_is_kept(copy, record);
	case PERF_RECORD_COMM:
		return comm_redact(copy, body);
	case LSK_PERF_RECORD_BUILD_ID:
		return build_id_is_kept(copy, &record->header, body);
	case LSK_PERF_RECORD_FEATURE:
		/* An empty one ends the features. */
		return feature_is_kept(copy, lsk_cursor_u64(&body)) || !body.left;
	case PERF_RECORD_NAMESPACES:
	case PERF_RECORD_BPF_EVENT:
	case PERF_RECORD_CGROUP:
		return false;
	case LSK_PERF_RECORD_ATTR:
	case LSK_PERF_RECORD_FINISHED_ROUND:
	case LSK_PERF_RECORD_ID_INDEX:
	case LSK_PERF_RECORD_AUXTRACE_INFO:
	case LSK_PERF_RECORD_AUXTRACE:
	case LSK_PERF_RECORD_CPU_MAP:
	case LSK_PERF_RECORD_EVENT_UPDATE:
	case LSK_PERF_RECORD_TIME_CONV:
	case LSK_PERF_RECORD_FINISHED_INIT:
		return true;
	default:
		return record->header.type <= LSK_PERF_RECORD_CALLCHAIN_DEFERRED;
	}
}

static struct lsk_perf_section section_copy(struct copy *copy, struct lsk_perf_section from)
{
	struct lsk_perf_section to = { ftello(copy->out), 0 };
	char block[BLOCK_BYTES];

	while (to.size < from.size) {
		size_t size = LSK_MIN(from.size - to.size, sizeof(block));

		if (!lsk_input_read(copy->input, from.offset + to.size, block, size))
			break;
		fwrite(block, 1, size, copy->out);
		to.size += size;
	}
	return to;
}

static int unpacked_flush(struct copy *copy)
{
	ZSTD_inBuffer in = { copy->unpacked.items, copy->unpacked.count, 0 };
	char block[BLOCK_BYTES];

	for (size_t left = in.size; left;) {
		struct perf_event_header header = { .type = LSK_PERF_RECORD_COMPRESSED };
		ZSTD_outBuffer out = { block, sizeof(block), 0 };

		left = ZSTD_compressStream2(copy->zstd, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			return lsk_fail(LSK_ERR_SYSTEM, "cannot compress: %s",
					ZSTD_getErrorName(left));
		header.size = sizeof(header) + out.pos;
		fwrite(&header, sizeof(header), 1, copy->out);
		fwrite(block, 1, out.pos, copy->out);
	}
	copy->unpacked.count = 0;
	return 0;
}

/* Once the original has had a compressed record, the kernel's records are compressed here too. */
static int record_write(struct copy *copy)
{
	size_t size = copy->record.header.size, at;
	bool packed = copy->records.zstd && copy->record.header.type < LSK_PERF_RECORD_ATTR;

	if ((!packed || copy->unpacked.count + size > PACKED_BYTES) && unpacked_flush(copy))
		return LSK_ERR_SYSTEM;
	if (!packed) {
		fwrite(&copy->record, 1, size, copy->out);
		return 0;
	}
	at = copy->unpacked.count;
	copy->unpacked.count += size;
	memcpy(lsk_vec_reserve(&copy->unpacked, at + size) + at, &copy->record, size);
	return 0;
}

static int records_copy(struct copy *copy, bool damaged)
{
	struct lsk_perf_record record;

	lsk_perf_records_rewind(&copy->records);
	while (lsk_perf_records_next(&copy->records, &record) && !copy->records.failed) {
		size_t size = record.header.size - sizeof(record.header);

		/* The cursor of a trace's record has moved on. */
		memcpy(copy->record.body, record.body.at + record.body.left - size, size);
		copy->record.header = record.header;
		record.body = (struct lsk_cursor){ .at = copy->record.body, .left = size };
		if (!record_redact(copy, &record))
			continue;
		if (record_write(copy))
			return LSK_ERR_SYSTEM;
		if (record.payload_size)
			section_copy(copy, (struct lsk_perf_section){ record.payload,
								      record.payload_size });
	}
	if (unpacked_flush(copy))
		return LSK_ERR_SYSTEM;
	/* No record can have a size of 0, so a reader is warned as it was by the original. */
	if (damaged || copy->records.failed)
		fwrite(&(struct perf_event_header){ 0 }, sizeof(record.header), 1, copy->out);
	return 0;
}

/* Each event's ids, and then the attributes, each of which ends with where its ids are. */
static struct lsk_perf_section attrs_copy(struct copy *copy,
					  const struct lsk_perf_file_header *file)
{
	g_autofree char *attrs = lsk_perf_section_read(copy->input, file->attrs);
	struct lsk_perf_section section;

	for (uint64_t end = file->attr_size; attrs && end <= file->attrs.size;
	     end += file->attr_size) {
		memcpy(&section, attrs + end - sizeof(section), sizeof(section));
		section = section_copy(copy, section);
		memcpy(attrs + end - sizeof(section), &section, sizeof(section));
	}
	section = (struct lsk_perf_section){ ftello(copy->out), attrs ? file->attrs.size : 0 };
	fwrite(attrs ?: "", 1, section.size, copy->out);
	return section;
}

static struct lsk_perf_section build_ids_copy(struct copy *copy, struct lsk_perf_section from)
{
	g_autofree char *bytes = lsk_perf_section_read(copy->input, from);
	struct lsk_cursor cursor = { .at = bytes, .left = bytes ? from.size : 0 };
	struct lsk_perf_section to = { ftello(copy->out), 0 };
	struct lsk_perf_record record;

	while (lsk_perf_record_take(&cursor, &record)) {
		if (!build_id_is_kept(copy, &record.header, record.body))
			continue;
		fwrite(&record.header, sizeof(record.header), 1, copy->out);
		fwrite(record.body.at, 1, record.body.left, copy->out);
		to.size += record.header.size;
	}
	return to;
}

/* A table of where each feature is, and then the features. Returns their bits. */
static uint64_t features_copy(struct copy *copy)
{
	struct lsk_perf_section table[LSK_PERF_FEATURE_LAST_KNOWN + 1];
	off_t start = ftello(copy->out);
	uint64_t kept = 0;
	size_t count = 0;

	for (unsigned int feature = 0; feature < LSK_ARRAY_SIZE(table); feature++) {
		if (copy->header.features[feature].offset && feature_is_kept(copy, feature))
			kept |= 1ULL << feature;
	}
	fseeko(copy->out, __builtin_popcountll(kept) * (off_t)sizeof(*table), SEEK_CUR);
	for (uint64_t rest = kept; rest; rest &= rest - 1) {
		struct lsk_perf_section from = copy->header.features[__builtin_ctzll(rest)];

		table[count++] = __builtin_ctzll(rest) == LSK_PERF_FEATURE_BUILD_ID ?
					 build_ids_copy(copy, from) :
					 section_copy(copy, from);
	}
	fseeko(copy->out, start, SEEK_SET);
	fwrite(table, sizeof(*table), count, copy->out);
	return kept;
}

static int file_copy(struct copy *copy)
{
	struct lsk_perf_file_header from = { 0 },
				    to = { .magic = LSK_PERF_MAGIC, .size = sizeof(to) };
	int err;

	lsk_input_read(copy->input, 0, &from, LSK_MIN(sizeof(from), copy->input->size));
	if (from.size == LSK_PERF_PIPE_HEADER) {
		fwrite(&from, 1, from.size, copy->out);
		return records_copy(copy, false);
	}
	fseeko(copy->out, sizeof(to), SEEK_SET);
	to.attr_size = from.attr_size;
	to.attrs = attrs_copy(copy, &from);
	to.data.offset = ftello(copy->out);
	err = records_copy(copy, copy->header.cut);
	to.data.size = ftello(copy->out) - to.data.offset;
	to.features[0] = features_copy(copy);
	fseeko(copy->out, 0, SEEK_SET);
	fwrite(&to, sizeof(to), 1, copy->out);
	return err;
}

static int copy_write(struct copy *copy, int fd, const char *path)
{
	bool failed;
	int err;

	copy->out = fdopen(dup(fd), "w");
	if (!copy->out)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	err = file_copy(copy);
	failed = ferror(copy->out);
	if (fclose(copy->out) || failed)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);
	return err;
}

int lsk_perf_copy_redacted(struct lsk_input *input, struct lsk_redaction *redaction,
			   const char *path)
{
	int fd = lsk_file_create(path), err;
	struct copy *copy;

	if (fd < 0)
		return fd;
	copy = lsk_alloc(sizeof(*copy));
	copy->input = input;
	copy->redaction = redaction;
	copy->zstd = ZSTD_createCCtx();
	copy->body = g_byte_array_new();
	err = lsk_perf_header_read(&copy->header, &copy->records, input);
	if (!err && !copy->zstd)
		err = lsk_fail(LSK_ERR_SYSTEM, "out of memory");
	if (!err)
		err = copy_write(copy, fd, path);
	if (err)
		lsk_file_discard(fd);
	else if (lsk_file_close(fd))
		err = lsk_fail(LSK_ERR_SYSTEM, "cannot write to %s: %m", path);

	ZSTD_freeCCtx(copy->zstd);
	g_byte_array_unref(copy->body);
	lsk_vec_free(&copy->unpacked);
	lsk_perf_sample_free(&copy->sample);
	lsk_perf_records_free(&copy->records);
	lsk_perf_header_free(&copy->header);
	free(copy);
	return err;
}
