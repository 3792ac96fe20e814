/* The Submit dialog's rows for --stage, --stage-in and --stage-out. They appear when a host cannot see the
 * job's folder, or the job asks for them. Emits "changed" when the user changes one. */
#pragma once

#include "common/job.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_STAGING_FORM (helm_staging_form_get_type ())
G_DECLARE_FINAL_TYPE (HelmStagingForm, helm_staging_form, HELM, STAGING_FORM, AdwBin)

/* Fills the rows that the user has left alone. */
void helm_staging_form_show_job (HelmStagingForm *self, const HelmJobSpec *spec);
/* @preview is the reply to "job-preview". */
void helm_staging_form_show_preview (HelmStagingForm *self, GVariant *preview);

/* As for HelmOptionsForm. The first takes @others, and adds its own to them. */
GStrv helm_staging_form_add_changes (HelmStagingForm *self, GStrv others);
void helm_staging_form_set_changes (HelmStagingForm *self, char *const *changes);
