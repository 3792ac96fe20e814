/* Jobs as clients see them. Reasons for waiting cost work, and are filled in only @with_reason. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* One row for the whole job. */
HelmJobRow *helm_job_summarize (HelmGrid *grid, const HelmJob *job, gboolean with_reason);
void helm_job_add_summary (HelmGrid *grid, const HelmJob *job, gboolean with_reason, HelmTableBuilder *rows);

/* A row for each started task, and one for each group of tasks that wait in the same state. */
void helm_job_add_task_rows (HelmGrid *grid, const HelmJob *job, gboolean with_reason,
                             HelmTableBuilder *rows);
