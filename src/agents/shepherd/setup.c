#include "config.h"

#include "agents/cgroup.h"
#include "agents/files.h"
#include "agents/shepherd/setup.h"
#include "agents/shepherd/variables.h"
#include "agents/staging/phases.h"
#include "common/error.h"
#include "common/job-command.h"
#include "common/paths.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

static gboolean
make_scratch (HelmShare *self, GError **error)
{
  const HelmLaunch *launch = self->launch;
  const char *base = launch->tmpdir ? launch->tmpdir : helm_site_get_scratch (self->shepherd->site);
  g_autofree char *tmpdir = g_strdup_printf ("%s/gridhelm-%" G_GINT64_FORMAT ".%" G_GINT64_FORMAT ".XXXXXX",
                                             base, launch->id, MAX (launch->task, 1));
  g_autofree char *shared = NULL;

  if (!helm_spares_make_folder (&self->shepherd->spares, tmpdir))
    return helm_fail_errno (error, _ ("Cannot make a scratch folder in %s"), base);
  self->claim->scratch = g_new0 (char *, 3);
  self->claim->scratch[0] = g_steal_pointer (&tmpdir);

  /* mpirun hands its settings to all hosts, so this name must be the same on each. */
  shared = launch->pe ? g_strconcat ("/dev/shm/gridhelm-", launch->key, NULL) : NULL;
  if (shared && access ("/dev/shm", W_OK) == 0 && helm_make_private_folder (shared, NULL))
    self->claim->scratch[1] = g_steal_pointer (&shared);
  return TRUE;
}

static gboolean
save (const HelmShare *self, char **path, const char *name, gconstpointer data, gsize length, GError **error)
{
  *path = g_build_filename (self->shepherd->folder, name, NULL);
  return helm_write_file (*path, O_CREAT | O_TRUNC, data, length) ||
         helm_fail_errno (error, _ ("Cannot write %s"), *path);
}

static gboolean
save_script (HelmShare *self, GError **error)
{
  g_autofree char *name = g_strdup_printf ("%" G_GINT64_FORMAT, self->launch->id);
  g_autofree char *path = g_build_filename (self->shepherd->folder, name, NULL);
  gsize length = 0;
  gconstpointer text = self->spec->script ? g_bytes_get_data (self->spec->script, &length) : NULL;

  if (!helm_spares_take_script (&self->shepherd->spares, path, self->spec->script))
    return save (self, &self->script, name, text, length, error);
  self->script = g_steal_pointer (&path);
  return TRUE;
}

static gboolean
save_hostfiles (HelmShare *self, GError **error)
{
  g_autoptr (GString) for_grid_engine = g_string_new (NULL);
  g_autoptr (GString) for_open_mpi = g_string_new (NULL);
  g_autoptr (GHashTable) hosts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (const char *const *line = helm_strv (self->launch->allotment); *line; line++)
    {
      char *host = g_strndup (*line, strcspn (*line, " "));

      g_string_append_printf (for_grid_engine, "%s\n", *line);
      g_string_append_printf (for_open_mpi, "%s slots=%" G_GINT64_FORMAT "\n", host,
                              g_ascii_strtoll (*line + strlen (host), NULL, 10));
      g_hash_table_add (hosts, host);
    }
  self->n_hosts = g_hash_table_size (hosts);
  return save (self, &self->pe_hostfile, "pe_hostfile", for_grid_engine->str, for_grid_engine->len, error) &&
         save (self, &self->mpi_hostfile, "mpi_hostfile", for_open_mpi->str, for_open_mpi->len, error);
}

gboolean
helm_share_set_up (HelmShare *self, GError **error)
{
  self->claim->cgroup = helm_cgroup_make (self->shepherd->cgroup, self->shepherd->name);
  self->claimed = make_scratch (self, error) &&
                  (!self->launch->stage || (self->phases = helm_phases_new (self, error))) &&
                  helm_spool_claim (self->shepherd->agent_folder, self->claim, self->report, error);
  return self->claimed && (!self->launch->lead || self->spec->binary || save_script (self, error)) &&
         (!self->launch->pe || save_hostfiles (self, error));
}

void
helm_share_tear_down (HelmShare *self)
{
  /* A job that was killed leaves nothing at all. */
  gboolean leaves_spares = self->running && !self->deleted && self->report->end == HELM_END_EXITED;
  const char *files[] = { leaves_spares ? NULL : self->script, self->pe_hostfile, self->mpi_hostfile };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    if (files[i])
      unlink (files[i]);
  helm_cgroup_remove_sync (self->claim->cgroup);
  if (leaves_spares && self->script)
    helm_spares_keep_script (&self->shepherd->spares, self->script);
  if (leaves_spares && !self->launch->tmpdir)
    helm_spares_keep_folder (&self->shepherd->spares, self->claim->scratch[0]);
  helm_claim_remove_scratch (self->claim);
}

static const char *
get_home (const HelmShare *self)
{
  const char *home = helm_pairs_get (self->shepherd->site->env, "HOME");

  return helm_is_empty (home) ? "/" : home;
}

void
helm_share_plan (HelmShare *self, HelmPlan *plan, const char *cwd, char *const *sent)
{
  if (!cwd)
    cwd = self->launch->stage ? self->launch->stage : self->spec->cwd;
  plan->cwd_is_home = !cwd;
  plan->cwd = g_strdup (cwd ? cwd : get_home (self));
  plan->env = helm_share_make_environment (self, plan->cwd, sent);
  plan->umask = self->spec->umask ? (int) self->spec->umask & 0777 : 022;
  plan->nice = (int) self->launch->nice;
  plan->cpus = self->claim->cpus;
  plan->cgroup = self->claim->cgroup;
  plan->limits = &self->limits;
  for (int i = 0; i < HELM_N_STANDARD_FILES; i++)
    plan->files[i].fd = -1;
}

static void
plan_output (HelmStandardFile *file, const char *list, char letter, const HelmPathContext *context)
{
  file->path = helm_resolve_path (list, context);
  if (file->path)
    file->in_folder = helm_default_output_path (file->path, letter, context);
  else
    file->path = helm_default_output_path (context->cwd, letter, context);
}

void
helm_share_plan_files (const HelmShare *self, HelmPlan *plan)
{
  const HelmSite *site = self->shepherd->site;
  HelmPathContext context = { .host = helm_or_empty (site->host),
                              .hostname = g_get_host_name (),
                              .home = get_home (self),
                              .user = helm_or_empty (helm_pairs_get (site->env, "USER")),
                              .cwd = plan->cwd,
                              .job_name = helm_or_empty (self->spec->name),
                              .id = self->launch->id,
                              .task = self->launch->task };

  plan->files[STDIN_FILENO].path = helm_resolve_path (self->spec->stdin_path, &context);
  plan_output (&plan->files[STDOUT_FILENO], self->spec->stdout_path, 'o', &context);
  plan_output (&plan->files[STDERR_FILENO], self->spec->stderr_path, 'e', &context);
  plan->join = self->spec->join;
  plan->own_terminal = self->spec->terminal;
}
