// SPDX-License-Identifier: GPL-2.0
/* The source file decides where there is debug information, and else the function's name. */
#include "symbols/own.h"

#include "symbols/frames.h"
#include "symbols/names/naming.h"
#include "symbols/origin.h"

static bool text_begins_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (g_str_has_prefix(text, *prefixes))
			return true;
	}
	return false;
}

/* Programs live there too, such as a compiler's passes and a database's server. */
bool lsk_path_is_system_library(const char *path)
{
	static const char *const directories[] = { "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
						   NULL };

	return text_begins_with_any(path, directories) && strstr(basename(path), ".so");
}

bool lsk_path_is_library_source(const char *path)
{
	static const char *const roots[] = {
		"/usr/include/",   "/usr/local/include/", "/usr/lib/", "/usr/lib64/", "/usr/share/",
		"/usr/src/rustc-", "/usr/local/go/",	  "/rustc/",   "/rust/deps/", NULL,
	};
	static const char *const parts[] = {
		"/include/c++/", "/libstdc++-v3/", "/lib/gcc/", "/lib/clang/",
		"/sysdeps/",	 "/.cargo/",	   "/.rustup/", "/pkg/mod/",
		"/third_party/", "/vendor/",	   "/.conan",	"/lowskid/stamp.h",
	};

	for (size_t i = 0; i < LSK_ARRAY_SIZE(parts); i++) {
		if (strstr(path, parts[i]))
			return true;
	}
	return text_begins_with_any(path, roots);
}

bool lsk_name_is_of_runtime(const char *name)
{
	static const char *const prefixes[] = {
		"_",	    "std::",	 "core::", "alloc::",  "<core::",      "<alloc::",
		"<std::",   "runtime.",	 "sync.",  "syscall.", "operator new", "operator delete",
		"runtime/", "internal/", NULL,
	};

	return text_begins_with_any(name, prefixes);
}

static bool site_is_own(const struct lsk_site *site)
{
	const struct lsk_function *function = site->function;
	const struct lsk_object *object = &function->binary->object;
	struct lsk_image *image = function->binary->image;
	const char *name = site->frame.symbol->name;
	g_autofree char *path = NULL;
	unsigned int number;

	if (object->kernel || lsk_path_is_system_library(object->path))
		return false;
	/* Of code that is in no file, only a JIT's has names. */
	if (*object->path != '/')
		return site->frame.symbol->known && !image;
	if (function->extent && function->extent->stub)
		return false;
	if (!image || (!image->go.nr_functions && !lsk_debug_info_dwarf(image->debug_info)))
		return !lsk_name_is_of_runtime(name);
	path = lsk_site_source(site, &number);
	if (path)
		return !lsk_path_is_library_source(path);
	/* C without lines was linked in from a library. In Rust, only the library may have any. */
	return strstr(name, "::") && !lsk_name_is_of_runtime(name);
}

bool lsk_frame_is_own(const struct lsk_frame *frame)
{
	struct lsk_site *site = lsk_frame_site(frame);

	if (site->is_own == LSK_UNASKED)
		site->is_own = site_is_own(site) ? LSK_YES : LSK_NO;
	return site->is_own == LSK_YES;
}

const struct lsk_frame *lsk_frame_own_level(const struct lsk_frame *frame)
{
	struct lsk_site *site = lsk_frame_site(frame);

	if (lsk_frame_is_own(frame) || frame->symbol->object->kernel ||
	    lsk_path_is_system_library(frame->symbol->object->path))
		return frame;
	lsk_site_read_levels(site);
	for (unsigned int i = 0; i < site->nr_levels; i++) {
		const struct lsk_frame *level = &site->levels[i].frame;

		if (lsk_frame_is_own(level) && lsk_frame_source_line(level))
			return level;
	}
	return frame;
}

struct lsk_srcline lsk_frame_srcline(const struct lsk_frame *frame)
{
	const struct lsk_frame *own = frame ? lsk_frame_own_level(frame) : NULL;

	return (struct lsk_srcline){ own ? lsk_frame_source_line(own) : NULL,
				     own != frame ? lsk_frame_source_line(frame) : NULL };
}
