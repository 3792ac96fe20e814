/* The records of task trees: who asked whom for what, and the children's input and output. */
#pragma once

#include "backend/store/store.h"
#include "backend/trees/family.h"

/* For a child whose parent is unfinished. */
void helm_store_put_child (HelmStore *self, const HelmChild *child);
/* Those children, by id. They are the caller's. */
GPtrArray *helm_store_load_open_children (HelmStore *self);
/* The parent has ended, so large results are dropped. The records stay as long as the root's. */
void helm_store_close_family (HelmStore *self, gint64 parent, gint64 task);

HelmChild *helm_store_load_child (HelmStore *self, gint64 id);
/* The first @limit under @root, by id. The array frees them. */
GPtrArray *helm_store_load_tree (HelmStore *self, gint64 root, gint64 limit);

/* @stream is a standard descriptor's number. NULL stands for an empty one. */
void helm_store_put_task_stream (HelmStore *self, gint64 id, int stream, GBytes *data);
GBytes *helm_store_load_task_stream (HelmStore *self, gint64 id, int stream);
/* Whether its result was dropped. */
gboolean helm_store_is_result_dropped (HelmStore *self, gint64 id);

/* Drops the trees whose roots' outcomes have numbers up to @outcome. */
void helm_store_prune_trees (HelmStore *self, gint64 outcome);
