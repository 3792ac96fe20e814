#include "config.h"

#include "common/text.h"
#include "ui/overview/concerns.h"
#include "ui/roles/rights.h"

#include <glib/gi18n-lib.h>

#define MAX_OF_A_KIND 3
#define MAX_NAMED 8

/* Makes one concern of @n rows. */
typedef void (*DescribeFunc) (HelmConcern *concern, gconstpointer *rows, guint n);

static void
concern_clear (gpointer data)
{
  HelmConcern *self = data;

  g_free (self->key);
  g_free (self->title);
  g_free (self->detail);
  for (guint i = 0; i < self->n_remedies; i++)
    g_clear_pointer (&self->remedies[i].target, g_variant_unref);
}

static void
offer (HelmConcern *self, const char *verb, const char *action, GVariant *target)
{
  self->remedies[self->n_remedies++] =
      (HelmRemedy){ verb, action, target ? g_variant_ref_sink (target) : NULL };
}

static void
offer_request (HelmConcern *self, const char *verb, const char *kind, GVariant *body)
{
  offer (self, verb, "grid.send", g_variant_new ("(s@a{sv})", kind, body));
}

static char *
abridge (GStrv names)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; names[i] && i <= MAX_NAMED; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", i < MAX_NAMED ? names[i] : "…");
  return g_strdup (text->str);
}

static GStrv
name_hosts (gconstpointer *hosts, guint n)
{
  GStrv names = g_new0 (char *, n + 1);

  for (guint i = 0; i < n; i++)
    names[i] = g_strdup (((const HelmHostRow *) hosts[i])->name);
  return names;
}

static GStrv
name_jobs (gconstpointer *jobs, guint n)
{
  GStrv ids = g_new0 (char *, n + 1);

  for (guint i = 0; i < n; i++)
    ids[i] = g_strdup_printf ("%" G_GINT64_FORMAT, ((const HelmJobRow *) jobs[i])->id);
  return ids;
}

static void
offer_switch (HelmConcern *self, const char *verb, GStrv names, gboolean on)
{
  offer_request (self, verb, "host-enable",
                 helm_dict_new ("names", helm_variant_new_texts (helm_strv (names)), "enabled",
                                g_variant_new_boolean (on), NULL));
}

static void
describe_hosts (HelmConcern *self, gconstpointer *hosts, guint n)
{
  const HelmHostRow *host = hosts[0];
  gboolean lost = host->state == HELM_HOST_UNREACHABLE;
  g_auto (GStrv) names = name_hosts (hosts, n);
  g_autofree char *list = g_strjoinv (",", names);

  self->key = g_strdup_printf ("host %d %s", lost, n == 1 ? host->name : "");
  self->icon = lost ? "dialog-error-symbolic" : "dialog-warning-symbolic";
  if (n == 1)
    self->title = g_strdup_printf (lost ? _ ("%s is unreachable") : _ ("%s is quarantined"), host->name);
  else
    self->title =
        g_strdup_printf (lost ? ngettext ("%u more host is unreachable", "%u more hosts are unreachable", n)
                              : ngettext ("%u more host is quarantined", "%u more hosts are quarantined", n),
                         n);
  self->detail = n == 1 ? g_strdup (host->reason) : abridge (names);
  if (n == 1)
    offer (self, _ ("Show"), "win.show-host", g_variant_new_string (host->name));
  if (lost)
    offer (self, _ ("Reconnect"), "win.reconnect-host", g_variant_new_string (list));
  else
    offer_switch (self, _ ("Try Again"), names, TRUE);
  offer_switch (self, _ ("Disable"), names, FALSE);
}

static void
describe_stuck_jobs (HelmConcern *self, gconstpointer *jobs, guint n)
{
  const HelmJobRow *job = jobs[0];
  gboolean lost = job->state == HELM_JOB_LOST;
  g_auto (GStrv) ids = name_jobs (jobs, n);

  self->key = g_strdup_printf ("job %d %s", lost, n == 1 ? ids[0] : "");
  self->icon = lost ? "dialog-question-symbolic" : "helm-waiting-symbolic";
  if (n == 1)
    self->title =
        g_strdup_printf (lost ? _ ("Job %s “%s” is lost") : _ ("Job %s “%s” is stalled"), ids[0], job->name);
  else
    self->title = g_strdup_printf (lost ? ngettext ("%u more job is lost", "%u more jobs are lost", n)
                                        : ngettext ("%u more job is stalled", "%u more jobs are stalled", n),
                                   n);
  self->detail = n == 1 ? g_strdup (job->reason) : abridge (ids);
  offer (self, _ ("Show"), "win.show-job", g_variant_new_int64 (job->id));
  offer (self, _ ("Delete…"), "attention.delete", helm_variant_new_texts (helm_strv (ids)));
}

static void
describe_errors (HelmConcern *self, gconstpointer *jobs, guint n)
{
  const HelmJobRow *job = jobs[0];
  g_auto (GStrv) ids = name_jobs (jobs, n);

  self->key = g_strconcat ("error ", job->cause, NULL);
  self->icon = "dialog-warning-symbolic";
  self->title = g_strdup_printf (ngettext ("%u job in error: %s", "%u jobs in error: %s", n), n, job->cause);
  self->detail = g_strdup_printf (_ ("Job %s “%s”: %s"), ids[0], job->name, job->reason);
  offer (self, _ ("Show"), "win.show-job", g_variant_new_int64 (job->id));
  offer_request (self, _ ("Try Again"), "job-control",
                 helm_dict_new ("action", g_variant_new_string ("clear-error"), "targets",
                                helm_variant_new_texts (helm_strv (ids)), NULL));
  offer (self, _ ("Delete…"), "attention.delete", helm_variant_new_texts (helm_strv (ids)));
}

static HelmConcern *
add_concern (GArray *concerns)
{
  return &g_array_index (g_array_set_size (concerns, concerns->len + 1), HelmConcern, concerns->len - 1);
}

static void
add_kind (GArray *concerns, GPtrArray *rows, DescribeFunc describe)
{
  for (guint i = 0; i < MIN (rows->len, MAX_OF_A_KIND); i++)
    describe (add_concern (concerns), (gconstpointer *) rows->pdata + i,
              i + 1 < MAX_OF_A_KIND ? 1 : rows->len - i);
}

static void
find_hosts (GArray *concerns, HelmItemList *hosts)
{
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  g_autoptr (GPtrArray) quarantined = g_ptr_array_new ();
  const HelmHostRow *host;

  /* Whoever disabled a host knows of its trouble. */
  for (guint i = 0; (host = helm_item_list_get_row (hosts, i)); i++)
    if (host->enabled && host->state == HELM_HOST_UNREACHABLE && !host->connecting && !host->joined)
      g_ptr_array_add (lost, (gpointer) host);
    else if (host->enabled && host->state == HELM_HOST_QUARANTINED)
      g_ptr_array_add (quarantined, (gpointer) host);
  add_kind (concerns, lost, describe_hosts);
  add_kind (concerns, quarantined, describe_hosts);
  if (!helm_item_list_get_row (hosts, 0))
    {
      HelmConcern *concern = add_concern (concerns);

      *concern =
          (HelmConcern){ g_strdup ("empty"), "helm-hosts-symbolic", g_strdup (_ ("The grid has no hosts")),
                         g_strdup (_ ("Any Linux machine that you reach over SSH will do.")) };
      offer (concern, _ ("Add…"), "win.add-hosts", NULL);
    }
}

static void
find_jobs (GArray *concerns, HelmGridModel *grid)
{
  HelmItemList *jobs = helm_grid_model_get_jobs (grid);
  g_autoptr (GPtrArray) stalled = g_ptr_array_new ();
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  g_autoptr (GHashTable) errors =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GList) causes = NULL;
  const HelmJobRow *job;

  for (guint i = 0; (job = helm_item_list_get_row (jobs, i)); i++)
    {
      if (helm_job_state_is_final (job->state) || job->deleting || !helm_grid_may_handle_job (grid, job))
        continue;
      if (job->state == HELM_JOB_LOST || job->stalled)
        g_ptr_array_add (job->state == HELM_JOB_LOST ? lost : stalled, (gpointer) job);
      if (job->state != HELM_JOB_ERROR && !*job->cause)
        continue;
      if (!g_hash_table_contains (errors, job->cause))
        g_hash_table_insert (errors, job->cause, g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (errors, job->cause), (gpointer) job);
    }
  add_kind (concerns, stalled, describe_stuck_jobs);
  add_kind (concerns, lost, describe_stuck_jobs);
  causes = g_list_sort (g_hash_table_get_keys (errors), (GCompareFunc) strcmp);
  for (GList *link = causes; link; link = link->next)
    {
      GPtrArray *alike = g_hash_table_lookup (errors, link->data);

      describe_errors (add_concern (concerns), (gconstpointer *) alike->pdata, alike->len);
    }
}

GArray *
helm_concerns_find (HelmGridModel *grid)
{
  GArray *concerns = g_array_new (FALSE, TRUE, sizeof (HelmConcern));

  g_array_set_clear_func (concerns, concern_clear);
  find_hosts (concerns, helm_grid_model_get_hosts (grid));
  find_jobs (concerns, grid);
  return concerns;
}
