/* The load formula as text and as sliders, beside the ranking of hosts that it would give. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_FORMULA_EDITOR (helm_formula_editor_get_type ())
G_DECLARE_FINAL_TYPE (HelmFormulaEditor, helm_formula_editor, HELM, FORMULA_EDITOR, AdwBin)

GtkWidget *helm_formula_editor_new (HelmGridModel *grid);
