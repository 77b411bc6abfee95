// SPDX-License-Identifier: GPL-2.0
#include "capture/perf/events/aux.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* As in IA32_RTIT_CTL. */
#define CONFIG_CYC		(1U << 1)
#define CONFIG_MTC		(1U << 9)
#define CONFIG_TSC		(1U << 10)
#define CONFIG_MTC_PERIOD(n)	((n) << 14)
#define CONFIG_CYC_THRESHOLD(n) ((n) << 19)
#define CONFIG_PSB_PERIOD(n)	((n) << 24)

#define LEAST_BYTES (64U << 10)
/* Each costs an interrupt. For an area that is or may become small, the kernel takes half. */
#define WATERMARK_BYTES (1U << 20)

void lsk_perf_aux_add(struct lsk_perf_evlist *list)
{
	const struct lsk_trace_config *trace = &list->config->trace;
	struct perf_event_attr *attr = &lsk_perf_evlist_add(list, LSK_PERF_TRACE, "Intel PT")->attr;

	attr->type = trace->perf_type;
	attr->config = CONFIG_TSC | CONFIG_PSB_PERIOD(trace->sync_period);
	if (trace->flags & LSK_TRACE_CRYSTAL)
		attr->config |= CONFIG_MTC | CONFIG_MTC_PERIOD(trace->crystal_period);
	if (trace->flags & LSK_TRACE_CYCLES)
		attr->config |= CONFIG_CYC | CONFIG_CYC_THRESHOLD(trace->cycle_threshold);
	attr->exclude_user = !(trace->flags & LSK_TRACE_USER);
	attr->exclude_kernel = !(trace->flags & LSK_TRACE_KERNEL);
	if (trace->bytes > 4 * WATERMARK_BYTES && !geteuid())
		attr->aux_watermark = WATERMARK_BYTES;
}

/* A file is named by a descriptor, because the kernel would split its path at a space or a comma. */
static int filter_append(GString *text, const struct lsk_trace_range *range,
			 const struct lsk_trace_file *file, lsk_id_vec *fds)
{
	int fd;

	g_string_append_printf(text, "%sfilter %#" PRIx64 "/%#" PRIx64, text->len ? "," : "",
			       file->path ? file->offset : (uint64_t)range->first,
			       (uint64_t)(range->last - range->first + 1));
	if (!file->path)
		return 0;
	fd = open(file->path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return lsk_fail(LSK_ERR_SYSTEM, "cannot open %s: %m", file->path);
	lsk_vec_push(fds, fd);
	g_string_append_printf(text, "@/proc/self/fd/%d", fd);
	return 0;
}

int lsk_perf_aux_set_filters(const struct lsk_perf_evlist *list)
{
	const struct lsk_trace_config *trace = &list->config->trace;
	g_autoptr(GString) text = g_string_new(NULL);
	lsk_id_vec files = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < trace->nr_ranges; i++)
		err = filter_append(text, &trace->ranges[i], &trace->files[i], &files);
	lsk_vec_for_each(fd, &list->fds) {
		if (!err && text->len && fd->evsel->role == LSK_PERF_TRACE &&
		    ioctl(fd->fd, PERF_EVENT_IOC_SET_FILTER, text->str))
			err = lsk_fail(LSK_ERR_UNSUPPORTED,
				       "Linux's driver refuses --pt-filter: %m");
	}
	lsk_vec_for_each(file, &files)
		close(*file);
	lsk_vec_free(&files);
	return err;
}

int *lsk_perf_aux_owners(const struct lsk_perf_evlist *list)
{
	int *owners = lsk_alloc_array(LSK_MAX_CPUS, sizeof(*owners));

	for (int cpu = 0; cpu < LSK_MAX_CPUS; cpu++)
		owners[cpu] = -1;
	lsk_vec_for_each(fd, &list->fds) {
		if (fd->evsel->role == LSK_PERF_TRACE && owners[fd->cpu] < 0)
			owners[fd->cpu] = fd->fd;
	}
	return owners;
}

/* Returns an errno. */
static int area_map(struct lsk_perf_buffer *buffer, size_t bytes)
{
	void *area;

	if (buffer->owner == buffer->fd)
		return 0;
	buffer->page->aux_offset = buffer->page->data_offset + buffer->page->data_size;
	buffer->page->aux_size = bytes;
	/* Writable, or the kernel would overwrite what has not been read. */
	area = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->owner,
		    buffer->page->aux_offset);
	if (area == MAP_FAILED)
		return errno;
	buffer->aux = area;
	buffer->aux_size = bytes;
	return 0;
}

static int areas_map(lsk_perf_buffer_vec *buffers, size_t bytes)
{
	int error = 0;

	for (size_t i = 0; !error && i < buffers->count; i++)
		error = area_map(&buffers->items[i], bytes);
	for (size_t i = 0; error && i < buffers->count; i++)
		lsk_perf_buffer_unmap_aux(&buffers->items[i]);
	return error;
}

int lsk_perf_aux_map(const struct lsk_perf_evlist *list, lsk_perf_buffer_vec *buffers)
{
	const struct lsk_trace_config *trace = &list->config->trace;
	size_t bytes = trace->bytes;
	int error;

	while ((error = areas_map(buffers, bytes)) == EPERM && trace->may_shrink &&
	       bytes > LEAST_BYTES)
		bytes /= 2;
	if (!error)
		return 0;
	return lsk_fail(LSK_ERR_SYSTEM, "cannot make %zu trace buffers of %zuK: %s; %s",
			buffers->count, bytes >> 10, strerror(error),
			error == EPERM ? "raise 'ulimit -l', or give a smaller --pt-buffer" :
					 "give a smaller --pt-buffer");
}

void lsk_perf_aux_resume(const struct lsk_perf_evlist *list, int cpu)
{
	lsk_vec_for_each(fd, &list->fds) {
		if (fd->cpu == cpu && fd->evsel->role == LSK_PERF_TRACE)
			ioctl(fd->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}
