// SPDX-License-Identifier: GPL-2.0
#include "symbols/files/provenance.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/fs.h>

#include "base/files/file.h"

/* A file's times may be rounded down to whole seconds, as after tar. */
#define SLACK_NS 1e9

struct lsk_file_state lsk_file_state_of(const struct stat *file)
{
	return (struct lsk_file_state){ file->st_ino, lsk_timespec_ns(file->st_ctim),
					file->st_size };
}

/*
 * The latest that @time can have been, by CLOCK_REALTIME. A capture has no time of day, but its file
 * was last written no sooner than it ended.
 */
static int64_t mapping_time(const struct lsk_stream *stream, uint64_t time)
{
	const struct lsk_description *description = lsk_stream_description(stream);
	int64_t written = lsk_stream_modified_ns(stream);
	double before_end;

	time = LSK_MAX(time, description->start_time);
	if (!description->tsc_khz || description->tsc_unstable || time >= description->stop_time)
		return written;
	before_end = (double)(description->stop_time - time) * 1e6 / (double)description->tsc_khz;
	before_end -= SLACK_NS;
	return before_end > 0 && before_end < (double)written ? written - (int64_t)before_end :
								written;
}

struct lsk_provenance lsk_provenance_of(const struct lsk_event *mmap)
{
	struct lsk_provenance provenance = { .was_gone = mmap->mmap.was_gone,
					     .inode = mmap->mmap.inode,
					     .time = mmap->time };

	if (mmap->mmap.state)
		provenance.state = *mmap->mmap.state;
	return provenance;
}

bool lsk_provenance_is_unchanged(const struct lsk_provenance *provenance, const char *path)
{
	struct lsk_file_state state;
	struct stat file;

	if (!provenance->state.inode || stat(path, &file))
		return false;
	state = lsk_file_state_of(&file);
	return memcmp(&state, &provenance->state, sizeof(state)) == 0;
}

/* 0 if the file system has none. */
static uint32_t generation_read(const char *path)
{
	int fd = lsk_file_open_regular(path);
	long generation = 0;

	if (fd < 0)
		return 0;
	if (ioctl(fd, FS_IOC_GETVERSION, &generation))
		generation = 0;
	close(fd);
	return generation;
}

/* On another device, as on another machine, an inode's number says nothing. */
static bool inode_differs(const struct lsk_inode *inode, const struct stat *file, const char *path)
{
	uint32_t generation;

	if (!inode->number || inode->device != file->st_dev)
		return false;
	if (inode->number != file->st_ino)
		return true;
	generation = inode->generation ? generation_read(path) : 0;
	return generation && generation != inode->generation;
}

static const char *mismatch_reason(const struct lsk_provenance *provenance, int64_t mapped_by_ns,
				   const struct stat *file, const char *path, bool is_copy)
{
	if (provenance->state.inode && provenance->state.size != (uint32_t)file->st_size)
		return "its size is not that of the file that ran";
	if (is_copy)
		return NULL;
	if (provenance->state.inode)
		return lsk_provenance_is_unchanged(provenance, path) ?
			       NULL :
			       "it has changed since it ran";
	if (provenance->was_gone || inode_differs(&provenance->inode, file, path))
		return "it has replaced the file that ran";
	/* Not the time of its last writing, which a copy or a package can set back. */
	if (mapped_by_ns && lsk_timespec_ns(file->st_ctim) > mapped_by_ns)
		return "it has changed since it ran";
	return NULL;
}

int lsk_provenance_check(const struct lsk_provenance *provenance, const struct lsk_stream *stream,
			 const char *path, bool is_copy)
{
	const char *reason;
	struct stat file;

	/* Opening it will say what is wrong with these. */
	if (stat(path, &file) || !S_ISREG(file.st_mode))
		return 0;
	reason = mismatch_reason(provenance, mapping_time(stream, provenance->time), &file, path,
				 is_copy);
	if (!reason)
		return 0;
	return lsk_fail(LSK_ERR_DATA, "%s, and the capture has no build id to check it by%s",
			reason,
			is_copy ? "" : " (if it is the same, '--symfs /' takes it unchecked)");
}

bool lsk_provenance_outdates_id(const struct lsk_provenance *provenance,
				const struct lsk_stream *stream, const char *path)
{
	int64_t began, changed;
	struct stat file;

	if (!provenance->inode.number || stat(path, &file))
		return false;
	/* An older file was never replaced: perf read another at that path, in a container. */
	began = lsk_stream_created_ns(stream);
	changed = lsk_timespec_ns(file.st_ctim);
	return began && changed >= began && changed <= lsk_stream_modified_ns(stream) &&
	       inode_differs(&provenance->inode, &file, path);
}

struct lsk_build_id lsk_file_hashes_find(struct lsk_file_hashes *hashes, struct lsk_stream *stream,
					 const struct lsk_file_state *state)
{
	struct lsk_build_id id = { 0 };
	const struct lsk_file_hash *hash;
	size_t size = 0;

	if (!hashes->are_read)
		hashes->all = lsk_stream_chunks_join(stream, LSK_CHUNK_HASHES, &size);
	hashes->are_read = true;
	for (size_t i = 0; hashes->all && i < size / sizeof(*hash); i++)
		lsk_intern(&hashes->by_state, &hashes->all[i].state, sizeof(*state))->value =
			&hashes->all[i];

	hash = lsk_intern(&hashes->by_state, state, sizeof(*state))->value;
	if (hash) {
		id = (struct lsk_build_id){ .size = sizeof(hash->sha1), .is_hash = true };
		memcpy(id.bytes, hash->sha1, id.size);
	}
	return id;
}

void lsk_file_hashes_free(struct lsk_file_hashes *hashes)
{
	free(hashes->all);
	lsk_intern_free(&hashes->by_state);
}
