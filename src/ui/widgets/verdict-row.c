#include "config.h"

#include "common/text.h"
#include "ui/widgets/verdict-row.h"

#include <glib/gi18n-lib.h>

struct _HelmVerdictRow
{
  HelmItemView parent_instance;
  GtkImage *icon;
  GtkLabel *host;
  GtkLabel *detail;
  GtkLabel *score;
};

G_DEFINE_FINAL_TYPE (HelmVerdictRow, helm_verdict_row, HELM_TYPE_ITEM_VIEW)

static int
rank_of (const HelmVerdict *verdict)
{
  return verdict->slots > 0 ? 0 : helm_is_empty (verdict->why_not) ? 1 : 2;
}

static int
compare_verdicts (gconstpointer a, gconstpointer b)
{
  const HelmVerdict *first = a, *second = b;
  int order = rank_of (first) - rank_of (second);

  return order ? order : helm_compare_names (first->host, second->host);
}

HelmItemList *
helm_verdict_list_attach (GtkListView *list)
{
  HelmItemList *verdicts = helm_item_list_new (helm_verdict_type (), compare_verdicts);

  helm_item_view_fill_list (list, verdicts, HELM_TYPE_VERDICT_ROW, NULL);
  return verdicts;
}

void
helm_verdict_list_update (HelmItemList *verdicts, GVariant *reply)
{
  g_autoptr (HelmTable) table = helm_table_new (reply, "verdicts", helm_verdict_type (), NULL);

  if (table)
    helm_item_list_merge (verdicts, table, HELM_MERGE_WHOLE);
}

static void
helm_verdict_row_refresh (HelmItemView *view, gconstpointer row)
{
  static const char *const icons[] = { "object-select-symbolic", "list-remove-symbolic",
                                       "action-unavailable-symbolic" };
  HelmVerdictRow *self = HELM_VERDICT_ROW (view);
  const HelmVerdict *verdict = row;
  gboolean chosen = verdict->slots > 0;
  g_autofree char *slots =
      g_strdup_printf (ngettext ("%ld slot", "%ld slots", verdict->slots), (long) verdict->slots);
  /* Translators: a host's weighted load; the lowest is chosen first. */
  g_autofree char *score = g_strdup_printf (_ ("Load %.1f"), verdict->score);
  const char *why_not = *verdict->why_not ? verdict->why_not : _ ("Suitable, and has room");

  gtk_image_set_from_icon_name (self->icon, icons[rank_of (verdict)]);
  helm_widget_set_style (self->icon, "success", chosen);
  helm_widget_set_style (self->icon, "dim-label", !chosen);
  helm_label_show (self->host, verdict->host);
  helm_label_show (self->detail, chosen ? slots : why_not);
  helm_label_show (self->score, chosen || !*verdict->why_not ? score : NULL);
  helm_widget_set_accessible_name (self, "%s: %s", verdict->host, gtk_label_get_text (self->detail));
}

static void
helm_verdict_row_class_init (HelmVerdictRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_verdict_row_refresh;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("verdict-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmVerdictRow, icon);
  gtk_widget_class_bind_template_child (widget_class, HelmVerdictRow, host);
  gtk_widget_class_bind_template_child (widget_class, HelmVerdictRow, detail);
  gtk_widget_class_bind_template_child (widget_class, HelmVerdictRow, score);
}

static void
helm_verdict_row_init (HelmVerdictRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
