/* A row for each option of qsub. Emits "changed" when the user changes one. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/submit/job-options.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_OPTIONS_FORM (helm_options_form_get_type ())
G_DECLARE_FINAL_TYPE (HelmOptionsForm, helm_options_form, HELM, OPTIONS_FORM, GtkBox)

void helm_options_form_build (HelmOptionsForm *self, HelmForm form);
/* Greys out the options that @grid refuses in @request. */
void helm_options_form_require (HelmOptionsForm *self, HelmGridModel *grid, const char *request);
/* Fills the rows that the user has left alone. */
void helm_options_form_show_job (HelmOptionsForm *self, const HelmJobSpec *spec);
/* The values that the user has changed; and forgetting those in favour of others, which may be NULL. */
GStrv helm_options_form_dup_changes (HelmOptionsForm *self);
void helm_options_form_set_changes (HelmOptionsForm *self, char *const *changes);
