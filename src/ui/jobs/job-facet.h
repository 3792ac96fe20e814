/* The base of the details pane's tabs that ask the master about a job. They ask only while in sight: when the
 * job changes, and every few seconds while it has not ended. */
#pragma once

#include "ui/model/status.h"
#include "ui/widgets/item-view.h"

#define HELM_TYPE_JOB_FACET (helm_job_facet_get_type ())
G_DECLARE_DERIVABLE_TYPE (HelmJobFacet, helm_job_facet, HELM, JOB_FACET, HelmItemView)

struct _HelmJobFacetClass
{
  HelmItemViewClass parent_class;

  const char *request; /* it gets the job's id and task */
  gboolean payload;    /* it asks for the script, and so only once */
  /* Makes the content, when there is first something to show. */
  GtkWidget *(*build) (HelmJobFacet *self);
  /* Returns NULL, or a sentence to show in place of the content. */
  const char *(*show) (HelmJobFacet *self, const HelmJobRow *job, GVariant *reply);
};
