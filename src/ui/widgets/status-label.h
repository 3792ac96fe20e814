/* A state as an icon and a word. */
#pragma once

#include "ui/model/status.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_STATUS_LABEL (helm_status_label_get_type ())
G_DECLARE_FINAL_TYPE (HelmStatusLabel, helm_status_label, HELM, STATUS_LABEL, GtkBox)

void helm_status_label_set (HelmStatusLabel *self, HelmStatus status);
