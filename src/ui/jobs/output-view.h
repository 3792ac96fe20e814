/* The end of the output of a job, or with the property "errors" of its error file, followed while in sight.
 */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_OUTPUT_VIEW (helm_output_view_get_type ())
G_DECLARE_FINAL_TYPE (HelmOutputView, helm_output_view, HELM, OUTPUT_VIEW, HelmItemView)
