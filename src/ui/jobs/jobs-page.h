/* The list of jobs, with the details of the selected one. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_JOBS_PAGE (helm_jobs_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmJobsPage, helm_jobs_page, HELM, JOBS_PAGE, AdwBin)

GtkWidget *helm_jobs_page_new (HelmGridModel *grid);
/* Selects the job, as soon as it is listed. */
void helm_jobs_page_show_job (HelmJobsPage *self, gint64 id);
/* Moves the focus to the search entry. */
void helm_jobs_page_search (HelmJobsPage *self);
