/* What Add Hosts asks for. Emits "changed", and "activated" for the Enter key. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_HOSTS_FORM (helm_hosts_form_get_type ())
G_DECLARE_FINAL_TYPE (HelmHostsForm, helm_hosts_form, HELM, HOSTS_FORM, GtkBox)

void helm_hosts_form_set_grid (HelmHostsForm *self, HelmGridModel *grid);
/* Replaces the hosts; with @alone, also clears the options. */
void helm_hosts_form_set_hosts (HelmHostsForm *self, const char *text, gboolean alone);
gboolean helm_hosts_form_is_empty (HelmHostsForm *self);

/* If the text has a mistake, shows that and returns NULL. */
GStrv helm_hosts_form_dup_addresses (HelmHostsForm *self);
/* A floating body of host-add for @addresses, with the form's options. */
GVariant *helm_hosts_form_pack (HelmHostsForm *self, const char *addresses);
