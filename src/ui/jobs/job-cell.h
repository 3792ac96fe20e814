/* A cell of the job list. */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_JOB_CELL (helm_job_cell_get_type ())
G_DECLARE_FINAL_TYPE (HelmJobCell, helm_job_cell, HELM, JOB_CELL, HelmItemView)

void helm_job_cell_add_columns (GtkColumnView *view, HelmGridModel *grid);
