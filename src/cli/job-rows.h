/* qstat's lists of jobs, as columns or XML. */
#pragma once

#include "cli/job-facts.h"
#include "common/demands.h"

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
  HelmTable *demands; /* as job-list gave them */
  GHashTable *usage;  /* id → its running attempts, a table of HelmAccount */
} HelmJobStyle;

/* Empty ones for a job that has none in the table. */
const HelmDemands *helm_job_style_get_demands (const HelmJobStyle *style, gint64 id);
void helm_job_style_clear (HelmJobStyle *style);

char *helm_job_style_dup_heading (const HelmJobStyle *style);
/* Prints the lines of @row that belong to @instance, or all if that is NULL. */
void helm_print_job_row (HelmJobStyle *style, const HelmJobRow *row, const char *instance);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmJobStyle, helm_job_style_clear)
