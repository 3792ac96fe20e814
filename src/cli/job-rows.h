/* qstat's lists of jobs, as columns or XML. */
#pragma once

#include "cli/job-facts.h"

typedef struct
{
  gboolean xml;
  gboolean tickets;    /* -ext */
  gboolean urgency;    /* -urg */
  gboolean priorities; /* -pri */
  gboolean requests;   /* -r */
  gboolean binding;    /* no -ncb */
  gboolean each_task;  /* -g d */
  gboolean each_slot;  /* -g t */
  gboolean by_queue;   /* -f: rows stand under their queue, and so do not name it */
  int queue_width;
  GHashTable *specs; /* id → the job's entry in the "specs" of job-list */
  GHashTable *usage; /* id → its running attempts, a table of HelmAccount */
} HelmJobStyle;

/* Takes the specs out of a reply to job-list. */
void helm_job_style_read_specs (HelmJobStyle *style, GVariant *reply);
/* The entry for a job, or NULL. */
GVariant *helm_job_style_get_entry (const HelmJobStyle *style, gint64 id);
void helm_job_style_clear (HelmJobStyle *style);

char *helm_job_style_dup_heading (const HelmJobStyle *style);
/* Prints the lines of @row that belong to @instance, or all if that is NULL. */
void helm_print_job_row (HelmJobStyle *style, const HelmJobRow *row, const char *instance);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmJobStyle, helm_job_style_clear)
