/* The pane under the job list: why the job waits or failed, its output, its hosts and its facts. */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_JOB_DETAILS (helm_job_details_get_type ())
G_DECLARE_FINAL_TYPE (HelmJobDetails, helm_job_details, HELM, JOB_DETAILS, HelmItemView)
