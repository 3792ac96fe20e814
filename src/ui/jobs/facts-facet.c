#include "config.h"

#include "common/quantity.h"
#include "common/scaling.h"
#include "common/text.h"
#include "ui/jobs/facts-facet.h"
#include "ui/submit/job-options.h"

#include <glib/gi18n-lib.h>

struct _HelmFactsFacet
{
  HelmJobFacet parent_instance;
  GtkGrid *grid;
  int n_rows;
};

G_DEFINE_FINAL_TYPE (HelmFactsFacet, helm_facts_facet, HELM_TYPE_JOB_FACET)

static GtkWidget *
build (HelmJobFacet *facet)
{
  HelmFactsFacet *self = HELM_FACTS_FACET (facet);

  self->grid = g_object_new (GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 18, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->grid), "list-line");
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child", self->grid,
                       NULL);
}

/* Takes @bytes. Labels are reused, so that a selection in them survives. */
static void
add_fact (HelmFactsFacet *self, const char *title, char *bytes)
{
  g_autofree char *owned = bytes;
  g_autofree char *text = helm_printable (helm_or_empty (bytes));

  if (!*text)
    return;
  if (!gtk_grid_get_child_at (self->grid, 0, self->n_rows))
    {
      gtk_grid_attach (self->grid,
                       g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, "yalign", 0.0, "css-classes",
                                     (const char *[]){ "dim-label", NULL }, NULL),
                       0, self->n_rows, 1, 1);
      gtk_grid_attach (self->grid,
                       g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "selectable", TRUE,
                                     "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL),
                       1, self->n_rows, 1, 1);
    }
  helm_label_show (GTK_LABEL (gtk_grid_get_child_at (self->grid, 0, self->n_rows)), title);
  helm_label_show (GTK_LABEL (gtk_grid_get_child_at (self->grid, 1, self->n_rows++)), text);
}

static void
add_request (HelmFactsFacet *self, const HelmJobSpec *spec)
{
  g_auto (GStrv) values = helm_job_options_read (spec);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *arguments = helm_join_shell_words (helm_strv (spec->args));
  g_auto (GStrv) words = NULL;

  add_fact (self, _ ("Command"),
            g_strstrip (g_strjoin (" ", helm_or_empty (spec->command), arguments, NULL)));
  helm_job_options_write (NULL, values, FALSE, builder, NULL);
  words = g_strv_builder_end (builder);
  add_fact (self, _ ("Options"), helm_join_shell_words (helm_strv (words)));
}

static void
add_usage (HelmFactsFacet *self, const HelmJobRow *job, const HelmTable *attempts)
{
  double cpu_s = 0;
  gint64 peak_bytes = 0;

  for (gsize i = 0; i < attempts->n_rows; i++)
    {
      const HelmAccount *attempt = helm_table_row (attempts, HelmAccount, i);

      if (helm_job_is_task (job) && !g_str_equal (attempt->tasks, job->tasks))
        continue;
      cpu_s += attempt->user_s + attempt->system_s;
      peak_bytes = MAX (peak_bytes, attempt->peak_bytes);
    }
  /* The master lists only an array's last attempts, whose sum would be too low. */
  if (job->n_done + job->n_failed <= (gint64) attempts->n_rows)
    add_fact (self, _ ("CPU time"), job->started_ms ? helm_format_time (cpu_s) : NULL);
  add_fact (self, _ ("Peak memory"),
            peak_bytes ? g_format_size_full (peak_bytes, G_FORMAT_SIZE_IEC_UNITS) : NULL);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  HelmFactsFacet *self = HELM_FACTS_FACET (facet);
  g_autoptr (HelmJobSpec) spec = helm_dict_dup_record (reply, "spec", helm_job_spec_type (), NULL);
  g_autoptr (HelmTable) attempts = helm_table_new (reply, "attempts", helm_account_type (), NULL);

  self->n_rows = 0;
  if (spec)
    add_request (self, spec);
  add_fact (self, _ ("Owner"), g_strdup (job->owner));
  add_fact (self, _ ("Spawned by"), job->parent ? g_strdup_printf ("%" G_GINT64_FORMAT, job->parent) : NULL);
  add_fact (self, _ ("Hosts"), helm_describe_job_hosts (job));
  add_fact (self, _ ("Exit status"), helm_describe_exit_status (job));
  add_fact (self, _ ("Submitted"), helm_describe_moment (job->submitted_ms));
  add_fact (self, _ ("Started"), helm_describe_moment (job->started_ms));
  add_fact (self, _ ("Outlook"), helm_describe_time_left (job));
  add_fact (self, _ ("Ended"), helm_describe_moment (job->ended_ms));
  if (attempts)
    add_usage (self, job, attempts);
  while (gtk_grid_get_child_at (self->grid, 0, self->n_rows))
    gtk_grid_remove_row (self->grid, self->n_rows);
  return NULL;
}

static void
helm_facts_facet_class_init (HelmFactsFacetClass *klass)
{
  HELM_JOB_FACET_CLASS (klass)->request = "job-show";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_facts_facet_init (HelmFactsFacet *self)
{
}
