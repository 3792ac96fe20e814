#include "config.h"

#include "ui/settings/weights.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define N_STEPS 40

static const struct
{
  const char *name;
  const char *title;
} usual[] = {
  { "cpu", N_ ("CPU") }, { "io", N_ ("I/O") }, { "mem", N_ ("Memory") }, { "slowness", N_ ("Slowness") }
};

typedef struct
{
  char *name; /* empty for a plain number */
  double weight;
  double step;
  GtkLabel *label;
} Term;

struct _HelmWeights
{
  AdwBin parent_instance;
  GPtrArray *terms;
};

G_DEFINE_FINAL_TYPE (HelmWeights, helm_weights, ADW_TYPE_BIN)

static guint moved_signal;

static void
term_free (gpointer term)
{
  g_free (((Term *) term)->name);
  g_free (term);
}

char *
helm_weights_dup_formula (HelmWeights *self)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < self->terms->len; i++)
    {
      const Term *term = self->terms->pdata[i];
      char size[G_ASCII_DTOSTR_BUF_SIZE];

      if (term->weight == 0)
        continue;
      if (text->len > 0)
        g_string_append (text, term->weight < 0 ? " - " : " + ");
      else if (term->weight < 0)
        g_string_append_c (text, '-');
      g_ascii_formatd (size, sizeof size, "%.12g", fabs (term->weight));
      g_string_append (text, term->name);
      if (!*term->name || !g_str_equal (size, "1"))
        g_string_append_printf (text, "%s%s", *term->name ? "*" : "", size);
    }
  return g_string_free (text->len > 0 ? text : g_string_assign (text, "0"), FALSE);
}

static void
show_weight (const Term *term)
{
  g_autofree char *text = g_strdup_printf ("× %.3g", term->weight);

  gtk_label_set_text (term->label, text);
}

static void
on_moved (GtkRange *slider, Term *term)
{
  term->weight = round (gtk_range_get_value (slider) / term->step) * term->step + 0.0;
  show_weight (term);
  g_signal_emit (gtk_widget_get_ancestor (GTK_WIDGET (slider), HELM_TYPE_WEIGHTS), moved_signal, 0);
}

/* From 0 to 2, unless the weight is of another order, as that of a size in bytes is. */
static GtkWidget *
make_slider (Term *term)
{
  double size = fabs (term->weight);
  double limit = size == 0 || (size >= 0.05 && size <= 2) ? 2 : 2 * pow (10, ceil (log10 (size / 2)));
  GtkAdjustment *range;

  term->step = limit / N_STEPS;
  range = gtk_adjustment_new (term->weight, term->weight < 0 ? -limit : 0, term->weight < 0 ? 0 : limit,
                              term->step, 5 * term->step, 0);
  return gtk_scale_new (GTK_ORIENTATION_HORIZONTAL, range);
}

static void
add_row (GtkListBox *list, Term *term)
{
  GtkGrid *grid = GTK_GRID (gtk_grid_new ());
  GtkWidget *slider = make_slider (term);
  const char *title = term->name;

  for (gsize i = 0; i < G_N_ELEMENTS (usual); i++)
    if (g_str_equal (term->name, usual[i].name))
      title = _ (usual[i].title);
  term->label =
      g_object_new (GTK_TYPE_LABEL, "css-classes", (const char *[]){ "numeric", "dim-label", NULL }, NULL);
  show_weight (term);
  helm_widget_set_accessible_name (slider, _ ("Weight of %s"), title);
  g_signal_connect (slider, "value-changed", G_CALLBACK (on_moved), term);
  gtk_grid_attach (grid,
                   g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                 PANGO_ELLIPSIZE_END, NULL),
                   0, 0, 1, 1);
  gtk_grid_attach (grid, GTK_WIDGET (term->label), 1, 0, 1, 1);
  gtk_grid_attach (grid, slider, 0, 1, 2, 1);
  gtk_list_box_append (list, g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", grid, "activatable", FALSE,
                                           "focusable", FALSE, NULL));
}

static Term *
find_or_add_term (HelmWeights *self, const char *name)
{
  Term *term;

  for (guint i = 0; i < self->terms->len; i++)
    if (g_str_equal (((const Term *) self->terms->pdata[i])->name, name))
      return self->terms->pdata[i];
  term = g_new0 (Term, 1);
  term->name = g_strdup (name);
  g_ptr_array_add (self->terms, term);
  return term;
}

void
helm_weights_set_terms (HelmWeights *self, GVariant *terms)
{
  GtkListBox *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, "css-classes",
                                   (const char *[]){ "boxed-list", "weights", NULL }, NULL);
  GVariantIter iter;
  const char *name;
  double weight;

  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (list));
  g_ptr_array_set_size (self->terms, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (usual); i++)
    find_or_add_term (self, usual[i].name);
  g_variant_iter_init (&iter, terms);
  while (g_variant_iter_next (&iter, "(&sd)", &name, &weight))
    find_or_add_term (self, name)->weight += weight;
  for (guint i = 0; i < self->terms->len; i++)
    if (*((const Term *) self->terms->pdata[i])->name)
      add_row (list, self->terms->pdata[i]);
}

static void
helm_weights_finalize (GObject *object)
{
  g_ptr_array_unref (HELM_WEIGHTS (object)->terms);
  G_OBJECT_CLASS (helm_weights_parent_class)->finalize (object);
}

static void
helm_weights_class_init (HelmWeightsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_weights_finalize;
  moved_signal =
      g_signal_new ("moved", HELM_TYPE_WEIGHTS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
helm_weights_init (HelmWeights *self)
{
  self->terms = g_ptr_array_new_with_free_func (term_free);
}
