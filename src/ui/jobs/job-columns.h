/* The columns of the job list. */
#pragma once

#include "ui/jobs/job-list.h"

/* @list must outlive @view's rows. */
void helm_job_columns_add (GtkColumnView *view, HelmGridModel *grid, HelmJobList *list);
