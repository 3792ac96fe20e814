/* The saved contents of the Submit dialog. Emits "chosen" (HelmDraft *), and "wanted" for the draft to save.
 */
#pragma once

#include "ui/submit/draft.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_TEMPLATES (helm_templates_get_type ())
G_DECLARE_FINAL_TYPE (HelmTemplates, helm_templates, HELM, TEMPLATES, GtkPopover)
