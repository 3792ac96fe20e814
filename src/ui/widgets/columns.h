/* Tables of HelmItem from a description of their columns. Widths are fixed and cells are inscriptions, which
 * spares a long list from measuring text as it scrolls. */
#pragma once

#include "ui/model/status.h"
#include "ui/widgets/item-view.h"

typedef enum
{
  HELM_COLUMN_EXPAND = 1 << 0,
  HELM_COLUMN_HIDDEN = 1 << 1, /* until the user chooses it */
  HELM_COLUMN_LIVE = 1 << 2,   /* changes each second without its item changing */
} HelmColumnFlags;

/* A column shows and sorts by its field, unless one of its functions says otherwise. */
typedef struct
{
  const char *field; /* of type TEXT or INT; any unique name if the functions do all */
  const char *title; /* untranslated; NULL ends the list */
  int width;
  HelmColumnFlags flags;
  char *(*describe) (gconstpointer row, HelmGridModel *grid);
  double (*number) (gconstpointer row, HelmGridModel *grid);
  HelmStatus (*status) (gconstpointer row);
  GType (*cell_type) (void); /* a HelmItemView of its own */
} HelmColumn;

/* @columns must be static. Cells get @grid and @context. */
void helm_columns_add (GtkColumnView *view, const HelmColumn *columns, const HelmRecordType *type,
                       HelmGridModel *grid, gpointer context);
/* Gives @button a popover that shows and hides the columns. The choice is kept in the preferences' @group. */
void helm_columns_offer_choice (GtkColumnView *view, GtkMenuButton *button, const char *group);
/* The column that the user has sorted by, or NULL. */
const HelmColumn *helm_columns_get_order (GtkColumnView *view, gboolean *descending);
void helm_columns_scroll_to (GtkColumnView *view, guint position);
/* Shows the whole text when the pointer rests on it. */
void helm_inscription_add_tooltip (GtkInscription *text);

typedef struct
{
  const char *text; /* or NULL */
  double number;
} HelmSortKey;

/* @field is what helm_column_find_field () gave. */
HelmSortKey helm_column_get_key (const HelmColumn *column, const HelmField *field, gconstpointer row,
                                 HelmGridModel *grid);
const HelmField *helm_column_find_field (const HelmColumn *column, const HelmRecordType *type);
int helm_sort_key_compare (const HelmSortKey *a, const HelmSortKey *b);
