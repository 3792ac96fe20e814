/* Desktop notifications about the user's ended jobs and about lost hosts. A burst makes one of each. */
#pragma once

#include "ui/model/grid-model.h"

#define HELM_TYPE_NOTIFIER (helm_notifier_get_type ())
G_DECLARE_FINAL_TYPE (HelmNotifier, helm_notifier, HELM, NOTIFIER, GObject)

HelmNotifier *helm_notifier_new (HelmGridModel *grid);
