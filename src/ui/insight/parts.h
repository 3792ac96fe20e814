/* What the Scaling and Diagnosis tabs have in common. */
#pragma once

#include "ui/clusters/abilities.h"
#include "ui/jobs/job-facet.h"

/* @style is a CSS class, or NULL. */
GtkLabel *helm_paragraph_new (const char *style);

/* A scrolled column, whose box is put in *@box. */
GtkWidget *helm_facet_column_new (GtkBox **box);

/* For a facet's bind: hides its tab on a grid that lacks its request. */
void helm_facet_hide_if_unknown (HelmItemView *facet);
