/* The rows that the Jobs page shows: the grid's jobs, filtered and sorted, with the tasks of expanded arrays.
 *
 * GTK's filter, sort and tree models do not notice items that change in place, and a stack of them is slow at
 * 100,000 rows. This model arranges all rows in one pass, and does so less often the longer a pass takes. */
#pragma once

#include "ui/widgets/columns.h"

#define HELM_TYPE_JOB_LIST (helm_job_list_get_type ())
G_DECLARE_FINAL_TYPE (HelmJobList, helm_job_list, HELM, JOB_LIST, GObject)

/* Emits "arranged" after each pass. */
HelmJobList *helm_job_list_new (HelmGridModel *grid);

/* "all", "waiting", "running", "finished" or "problems". */
void helm_job_list_set_group (HelmJobList *self, const char *group);
const char *helm_job_list_get_group (HelmJobList *self);
/* Each word must be the job's number, or be in its name, owner, project or hosts. */
void helm_job_list_set_search (HelmJobList *self, const char *text);
/* NULL puts the newest first. */
void helm_job_list_set_order (HelmJobList *self, const HelmColumn *column, gboolean descending);
/* Lets those three fill a long list over a few frames, in which a selection would be lost. */
void helm_job_list_set_gradual (HelmJobList *self, gboolean gradual);

void helm_job_list_set_expanded (HelmJobList *self, gint64 id, gboolean expanded);
gboolean helm_job_list_is_expanded (HelmJobList *self, gint64 id);

/* GTK_INVALID_LIST_POSITION if it is not shown. */
guint helm_job_list_find (HelmJobList *self, gint64 id);
const HelmJobRow *helm_job_list_get_row (HelmJobList *self, guint position);
