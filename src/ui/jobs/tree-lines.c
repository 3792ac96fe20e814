#include "config.h"

#include "ui/charts/painter.h"
#include "ui/jobs/tree-lines.h"
#include "ui/widgets/columns.h"

#include <glib/gi18n-lib.h>

#define INDENT_PX 12
/* Deeper tasks move no further, so that their names stay in sight. */
#define MAX_INDENTS 8
#define BAR_PX 10

HELM_DEFINE_RECORD (HelmTreeLine, helm_tree_line, HELM_TREE_LINE_FIELDS)

static gint64
choose_colour (GHashTable *colours, const char *hosts)
{
  if (*hosts && !g_hash_table_contains (colours, hosts))
    g_hash_table_insert (colours, (gpointer) hosts, GUINT_TO_POINTER (g_hash_table_size (colours)));
  return GPOINTER_TO_UINT (g_hash_table_lookup (colours, hosts));
}

static HelmSpan
find_span (const HelmTable *tasks, gint64 now_ms)
{
  HelmSpan span = { now_ms, 0 };

  for (gsize i = 0; i < tasks->n_rows; i++)
    {
      const HelmTreeRow *task = helm_table_row (tasks, HelmTreeRow, i);

      if (!task->started_ms)
        continue;
      span.since_ms = MIN (span.since_ms, task->started_ms);
      span.until_ms = MAX (span.until_ms, task->ended_ms ? task->ended_ms : now_ms);
    }
  return span;
}

HelmTable *
helm_tree_lay_out (const HelmTable *tasks, gint64 now_ms, gint64 chosen, GHashTable *folded)
{
  g_autofree HelmTreeLine *lines = g_new0 (HelmTreeLine, tasks->n_rows);
  g_autoptr (GHashTable) shown = g_hash_table_new (g_int64_hash, g_int64_equal);
  g_autoptr (GHashTable) colours = g_hash_table_new (g_str_hash, g_str_equal);
  HelmTableBuilder *builder = helm_table_builder_new (helm_tree_line_type ());
  HelmSpan span = find_span (tasks, now_ms);
  g_autoptr (GVariant) packed = NULL;

  for (gsize i = 0; i < tasks->n_rows; i++)
    {
      const graphene_rect_t whole = { .size.width = 1 };
      const HelmTreeRow *task = helm_table_row (tasks, HelmTreeRow, i);
      HelmTreeLine *parent = g_hash_table_lookup (shown, &task->parent);
      HelmTreeLine *line = &lines[i];

#define COPY(type, name) line->name = task->name;
      HELM_TREE_ROW_FIELDS (COPY)
#undef COPY
      line->colour = choose_colour (colours, task->hosts);
      if (parent)
        parent->n_children++;
      if (i > 0 && (!parent || parent->folded))
        continue;
      line->path = g_strdup_printf ("%s%012" G_GINT64_MODIFIER "x", parent ? parent->path : "", task->id);
      line->folded = g_hash_table_contains (folded, GSIZE_TO_POINTER (task->id));
      line->chosen = task->id == chosen;
      line->ended_ms = task->ended_ms || !task->started_ms ? task->ended_ms : now_ms;
      line->from = helm_span_get_x (span, whole, task->started_ms);
      line->until = helm_span_get_x (span, whole, line->ended_ms);
      g_hash_table_insert (shown, &line->id, line);
    }
  for (gsize i = 0; i < tasks->n_rows; i++)
    {
      if (lines[i].path)
        helm_table_builder_add (builder, &lines[i]);
      g_free (lines[i].path);
    }
  packed = g_variant_ref_sink (helm_dict_new ("lines", helm_table_builder_end (builder), NULL));
  return helm_table_new (packed, "lines", helm_tree_line_type (), NULL);
}

/* The name, indented, after a button that folds what is under it. */

struct _HelmTaskNameCell
{
  HelmItemView parent_instance;
  GtkWidget *fold;
  GtkInscription *name;
};

G_DEFINE_FINAL_TYPE (HelmTaskNameCell, helm_task_name_cell, HELM_TYPE_ITEM_VIEW)

static void
refresh_name (HelmItemView *view, gconstpointer row)
{
  HelmTaskNameCell *self = HELM_TASK_NAME_CELL (view);
  const HelmTreeLine *line = row;
  g_autofree char *name = g_strdup_printf ("%" G_GINT64_FORMAT " %s", line->id, line->name);
  g_autofree char *action = line->folded ? g_strdup_printf (_ ("Show the children of %ld"), (long) line->id)
                                         : g_strdup_printf (_ ("Hide the children of %ld"), (long) line->id);

  gtk_inscription_set_text (self->name, name);
  (line->chosen ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (GTK_WIDGET (self->name),
                                                                           "heading");
  gtk_widget_set_margin_start (GTK_WIDGET (self), INDENT_PX * (int) MIN (line->depth, MAX_INDENTS));
  gtk_widget_set_child_visible (self->fold, line->n_children > 0);
  gtk_button_set_icon_name (GTK_BUTTON (self->fold), line->folded ? "pan-end-symbolic" : "pan-down-symbolic");
  helm_widget_set_accessible_name (self->fold, "%s", action);
}

static void
on_fold_clicked (HelmTaskNameCell *self)
{
  const HelmTreeLine *line = helm_item_view_get_row (self);

  if (line)
    gtk_widget_activate_action (GTK_WIDGET (self), HELM_TREE_FOLD_ACTION, "x", line->id);
}

static void
helm_task_name_cell_class_init (HelmTaskNameCellClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->refresh = refresh_name;
}

static void
helm_task_name_cell_init (HelmTaskNameCell *self)
{
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "spacing", 2, NULL);

  self->fold = g_object_new (GTK_TYPE_BUTTON, "has-frame", FALSE, "valign", GTK_ALIGN_CENTER, NULL);
  self->name = g_object_new (GTK_TYPE_INSCRIPTION, "hexpand", TRUE, "text-overflow",
                             GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL);
  helm_inscription_add_tooltip (self->name);
  g_signal_connect_swapped (self->fold, "clicked", G_CALLBACK (on_fold_clicked), self);
  gtk_box_append (box, self->fold);
  gtk_box_append (box, GTK_WIDGET (self->name));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (box));
}

/* When the task ran, within the whole tree's time, in its host's colour. */

struct _HelmTaskBarCell
{
  HelmItemView parent_instance;
};

G_DEFINE_FINAL_TYPE (HelmTaskBarCell, helm_task_bar_cell, HELM_TYPE_ITEM_VIEW)

static void
draw_bar (GtkWidget *widget, GtkSnapshot *snapshot)
{
  const HelmTreeLine *line = helm_item_view_get_row (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  float width = (float) gtk_widget_get_width (widget) - 2;
  float top = (float) (gtk_widget_get_height (widget) - BAR_PX) / 2;

  if (line && line->started_ms)
    helm_painter_fill (&painter,
                       GRAPHENE_RECT_INIT (width * (float) line->from, top,
                                           width * (float) MAX (line->until - line->from, 0) + 2, BAR_PX),
                       2, helm_painter_series_color (&painter, line->colour));
}

static void
refresh_bar (HelmItemView *self, gconstpointer row)
{
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
helm_task_bar_cell_class_init (HelmTaskBarCellClass *klass)
{
  GTK_WIDGET_CLASS (klass)->snapshot = draw_bar;
  HELM_ITEM_VIEW_CLASS (klass)->refresh = refresh_bar;
}

static void
helm_task_bar_cell_init (HelmTaskBarCell *self)
{
}
