#include "config.h"

#include "common/quantity.h"
#include "common/text.h"
#include "ui/jobs/placement-facet.h"
#include "ui/widgets/verdict-row.h"

#include <glib/gi18n-lib.h>

struct _HelmPlacementFacet
{
  HelmJobFacet parent_instance;
  HelmItemList *verdicts; /* the list's */
};

G_DEFINE_FINAL_TYPE (HelmPlacementFacet, helm_placement_facet, HELM_TYPE_JOB_FACET)

static GtkWidget *
build (HelmJobFacet *facet)
{
  GtkListView *list = g_object_new (GTK_TYPE_LIST_VIEW, NULL);
  g_autoptr (HelmItemList) verdicts = helm_verdict_list_attach (list);

  HELM_PLACEMENT_FACET (facet)->verdicts = verdicts;
  gtk_widget_add_css_class (GTK_WIDGET (list), "plain");
  helm_widget_set_accessible_name (list, _ ("Hosts for this job"));
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child", list, NULL);
}

/* The newest attempt that is about the row, unless that waits again. */
static const HelmAccount *
find_attempt (const HelmTable *attempts, const HelmJobRow *job)
{
  for (gsize i = job->started_ms ? attempts->n_rows : 0; i-- > 0;)
    {
      const HelmAccount *attempt = helm_table_row (attempts, HelmAccount, i);

      if (*attempt->allotment && (!helm_job_is_task (job) || g_str_equal (attempt->tasks, job->tasks)))
        return attempt;
    }
  return NULL;
}

/* Reads "all.q@node1=2,..." into host → HelmVerdict. */
static void
read_allotment (const HelmAccount *attempt, GHashTable *chosen)
{
  g_auto (GStrv) shares = g_strsplit (attempt->allotment, ",", -1);
  g_auto (GStrv) scores = g_strsplit (attempt->scores, ",", -1);

  for (char **share = shares; *share; share++)
    {
      g_autofree char *instance = NULL;
      const char *slots = helm_or_empty (helm_pair_split (*share, &instance));
      const char *host = strchr (instance, '@') ? strchr (instance, '@') + 1 : instance;
      HelmVerdict *verdict = g_hash_table_lookup (chosen, host);

      if (!verdict)
        {
          verdict = helm_verdict_copy (&(HelmVerdict){ .host = (char *) host });
          helm_parse_number (helm_or_empty (helm_pairs_get (scores, host)), &verdict->score);
          g_hash_table_insert (chosen, verdict->host, verdict);
        }
      verdict->slots += g_ascii_strtoll (slots, NULL, 10);
    }
}

static void
add_chosen (gpointer host, gpointer verdict, gpointer rows)
{
  g_array_append_vals (rows, verdict, 1);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  g_autoptr (HelmTable) now = helm_table_new (reply, "verdicts", helm_verdict_type (), NULL);
  g_autoptr (HelmTable) attempts = helm_table_new (reply, "attempts", helm_account_type (), NULL);
  g_autoptr (GHashTable) chosen =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) helm_verdict_free);
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (HelmVerdict));
  const HelmAccount *attempt = attempts ? find_attempt (attempts, job) : NULL;

  if (attempt)
    read_allotment (attempt, chosen);
  g_hash_table_foreach (chosen, add_chosen, rows);
  for (gsize i = 0; now && i < now->n_rows; i++)
    {
      HelmVerdict verdict = *helm_table_row (now, HelmVerdict, i);

      /* These say what a start would get at this moment, which a started job does not have. */
      if (attempt)
        verdict.slots = 0;
      if (!g_hash_table_contains (chosen, verdict.host))
        g_array_append_val (rows, verdict);
    }
  helm_item_list_merge (HELM_PLACEMENT_FACET (facet)->verdicts, &(HelmTable){ rows->len, rows->data },
                        HELM_MERGE_WHOLE);
  return rows->len > 0 ? NULL : _ ("The job has had no hosts.");
}

static void
helm_placement_facet_class_init (HelmPlacementFacetClass *klass)
{
  HELM_JOB_FACET_CLASS (klass)->request = "job-show";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_placement_facet_init (HelmPlacementFacet *self)
{
}
