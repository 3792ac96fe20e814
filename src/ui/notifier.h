/* Decides which events become desktop notifications, and merges those that come in a burst. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_NOTIFIER (helm_notifier_get_type ())
G_DECLARE_FINAL_TYPE (HelmNotifier, helm_notifier, HELM, NOTIFIER, GObject)

/* Has a switch for each kind: "done", "failed", "deleted", "stuck" and "hosts". */
#define HELM_NOTIFICATIONS_GROUP "notifications"

HelmNotifier *helm_notifier_new (GtkWindow *window, HelmGridModel *grid);
