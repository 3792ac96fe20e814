/* The table that a request answers with, fetched again as jobs and settings change while it is in sight. */
#pragma once

#include "ui/widgets/columns.h"

#define HELM_TYPE_LIVE_TABLE (helm_live_table_get_type ())
G_DECLARE_FINAL_TYPE (HelmLiveTable, helm_live_table, HELM, LIVE_TABLE, AdwBin)

/* Texts are untranslated. */
typedef struct
{
  const char *request;
  const char *key;
  const HelmRecordType *(*get_type) (void);
  GCompareFunc compare;
  const HelmColumn *columns; /* their cells get this description as context */
  const char *label;
  const char *empty_title;
  const char *empty_text;
  /* For the column of helm_meter_cell_get_type (): returns the text, and sets how full the bar is. */
  char *(*measure) (gconstpointer row, double *fraction);
} HelmLiveTableKind;

/* @kind must be static. */
GtkWidget *helm_live_table_new (HelmGridModel *grid, const HelmLiveTableKind *kind);
GType helm_meter_cell_get_type (void);
