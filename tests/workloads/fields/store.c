// SPDX-License-Identifier: GPL-2.0
/* A key-value store's habits in C: chains, a tree, intrusive lists, unions and a flexible array. */
#include <string.h>

#include "../workload.h"
#include "record.h"

#define KEYS	600
#define BUCKETS 256
#define BODIES	96

struct link {
	struct link *next, *prev;
};

typedef struct {
	unsigned int length;
	unsigned int room;
	char bytes[];
} text;

struct entry {
	uint64_t hash;
	text *key;
	unsigned int kind : 3, is_dirty : 1;
	union {
		long number;
		text *string;
	} value;
	struct entry *next;
	struct link by_age;
	long hits;
};

struct tree {
	long key;
	struct tree *left, *right;
	void *item;
};

struct counts {
	long found, missed;
};

struct store {
	struct entry **buckets;
	size_t mask;
	struct counts counts;
	int by_kind[8];
	struct link oldest;
	struct tree *root;
};

struct body {
	double position[3];
	double speed[3];
	float mass;
	int collisions;
};

static struct store *the_store;

static uint64_t text_hash(const text *key)
{
	uint64_t hash = 1469598103934665603ULL;

	for (unsigned int i = 0; i < key->length; i++)
		hash = (hash ^ key->bytes[i]) * 1099511628211ULL;
	return hash;
}

static text *text_new(long number)
{
	text *key = malloc(sizeof(*key) + 16);

	key->length = snprintf(key->bytes, 16, "k%ld", number);
	key->room = 16;
	RECORD_ARRAY("text", key, 3);
	return key;
}

static void link_add(struct link *head, struct link *link)
{
	link->next = head;
	link->prev = head->prev;
	head->prev->next = link;
	head->prev = link;
}

static void link_remove(struct link *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
}

static LSK_NAMED struct entry *store_find(struct store *store, const text *key)
{
	uint64_t hash = text_hash(key);

	for (struct entry *entry = store->buckets[hash & store->mask]; entry; entry = entry->next) {
		if (entry->hash == hash && entry->key->length == key->length) {
			store->counts.found++;
			return entry;
		}
	}
	store->counts.missed++;
	return NULL;
}

static LSK_NAMED long store_touch(const text *key)
{
	struct entry *entry = store_find(the_store, key);

	if (!entry)
		return 0;
	entry->hits++;
	entry->is_dirty = 1;
	the_store->by_kind[entry->kind]++;
	link_remove(&entry->by_age);
	link_add(&the_store->oldest, &entry->by_age);
	switch (entry->kind) {
	case 0:
		return entry->value.number;
	case 1:
		return entry->value.string->length;
	case 2:
		return entry->hits * 3;
	case 3:
		return entry->key->room;
	case 4:
		return entry->next ? entry->next->hits : 0;
	default:
		return the_store->counts.found;
	}
}

static LSK_NAMED long store_sum(struct store *store)
{
	long sum = 0;

	for (struct link *link = store->oldest.next; link != &store->oldest; link = link->next) {
		struct entry *entry = (void *)((char *)link - offsetof(struct entry, by_age));

		sum += entry->hits + entry->key->bytes[1];
	}
	return sum;
}

static struct tree **tree_place(struct tree **place, long key)
{
	while (*place && (*place)->key != key)
		place = key < (*place)->key ? &(*place)->left : &(*place)->right;
	return place;
}

static LSK_NAMED long tree_hits(struct store *store, long key)
{
	const struct tree *node = *tree_place(&store->root, key);

	return node ? ((struct entry *)node->item)->hits : 0;
}

static LSK_NAMED void bodies_move(struct body *bodies, size_t count, const int *order,
				  double *energy)
{
	for (size_t i = 0; i < count; i++) {
		struct body *body = &bodies[order[i]];

		for (int axis = 0; axis < 3; axis++)
			body->position[axis] += body->speed[axis];
		if (i && bodies[i - 1].position[0] > bodies[i].position[0])
			bodies[i].collisions++;
		energy[i] += bodies[i].mass * bodies[i].speed[0];
	}
}

static struct store *store_new(text **keys)
{
	struct store *store = calloc(1, sizeof(*store));

	store->buckets = calloc(BUCKETS, sizeof(*store->buckets));
	store->mask = BUCKETS - 1;
	store->oldest.next = store->oldest.prev = &store->oldest;
	RECORD_OBJECT("store", store);
	RECORD_ARRAY("entry *", store->buckets, BUCKETS);
	for (long i = 0; i < KEYS; i++) {
		struct entry *entry = calloc(1, sizeof(*entry));
		struct tree *node = calloc(1, sizeof(*node));

		keys[i] = text_new(i * 3 / 2);
		entry->key = text_new(i);
		entry->hash = text_hash(entry->key);
		entry->kind = i % 6;
		entry->value.string = entry->key;
		entry->next = store->buckets[entry->hash & store->mask];
		store->buckets[entry->hash & store->mask] = entry;
		link_add(&store->oldest, &entry->by_age);
		*node = (struct tree){ i * 7919 % 1009, .item = entry };
		*tree_place(&store->root, node->key) = node;
		RECORD_OBJECT("entry", entry);
		RECORD_OBJECT("tree", node);
		RECORD_OBJECT("link", &entry->by_age);
	}
	RECORD_OBJECT("link", &store->oldest);
	return store;
}

static void fields_record(void)
{
	RECORD_FIELD("link", struct link, next);
	RECORD_FIELD("link", struct link, prev);
	RECORD_FIELD("text", text, length);
	RECORD_FIELD("text", text, room);
	printf("field\ttext\tbytes\t%zu\t16\n", sizeof(text));
	printf("field\tentry\tkind|is_dirty\t%zu\t4\n", offsetof(struct entry, key) + 8);
	RECORD_FIELD("entry", struct entry, hash);
	RECORD_FIELD("entry", struct entry, key);
	RECORD_FIELD("entry", struct entry, value);
	RECORD_FIELD("entry", struct entry, next);
	RECORD_FIELD("entry", struct entry, by_age.next);
	RECORD_FIELD("entry", struct entry, by_age.prev);
	RECORD_FIELD("entry", struct entry, hits);
	RECORD_FIELD("tree", struct tree, key);
	RECORD_FIELD("tree", struct tree, left);
	RECORD_FIELD("tree", struct tree, right);
	RECORD_FIELD("tree", struct tree, item);
	RECORD_FIELD("store", struct store, buckets);
	RECORD_FIELD("store", struct store, mask);
	RECORD_FIELD("store", struct store, counts.found);
	RECORD_FIELD("store", struct store, counts.missed);
	RECORD_FIELD("store", struct store, by_kind);
	RECORD_FIELD("store", struct store, oldest.next);
	RECORD_FIELD("store", struct store, oldest.prev);
	RECORD_FIELD("store", struct store, root);
	RECORD_FIELD("body", struct body, position);
	RECORD_FIELD("body", struct body, speed);
	RECORD_FIELD("body", struct body, mass);
	RECORD_FIELD("body", struct body, collisions);
}

int main(int argc, char **argv)
{
	uint64_t rounds = lsk_amount_get(argc, argv, "ROUNDS");
	struct body *bodies = calloc(BODIES, sizeof(*bodies));
	double *energy = calloc(BODIES, sizeof(*energy));
	int *order = calloc(BODIES, sizeof(*order));
	text **keys = calloc(KEYS, sizeof(*keys));
	long sum = 0;

	the_store = store_new(keys);
	for (int i = 0; i < BODIES; i++) {
		order[i] = i * 37 % BODIES;
		bodies[i].speed[0] = order[i];
		RECORD_OBJECT("body", &bodies[i]);
	}
	RECORD_ARRAY("double", energy, BODIES);
	RECORD_ARRAY("int", order, BODIES);
	RECORD_ARRAY("text *", keys, KEYS);
	fields_record();

	record_mark();
	while (rounds--) {
		for (int i = 0; i < KEYS; i += 2)
			sum += store_touch(keys[i]) + (i % 8 ? 0 : tree_hits(the_store, i));
		sum += store_sum(the_store);
		bodies_move(bodies, BODIES, order, energy);
	}
	record_mark();
	free(bodies);
	free(energy);
	free(order);
	free(keys);
	return !sum;
}
