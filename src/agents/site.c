#include "config.h"

#include "agents/files.h"
#include "agents/mpi.h"
#include "agents/site.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>

HELM_DEFINE_RECORD (HelmSite, helm_site, HELM_SITE_FIELDS)

HelmSite *
helm_site_new_from_environment (void)
{
  /* With SSH_CLIENT set, bash would read ~/.bashrc again and overwrite what -V sent. */
  static const char *const dropped[] = {
    "SSH_CLIENT",      "SSH_CONNECTION",           "SSH_TTY", "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",   "XDG_SESSION_ID",           "SHLVL",   "OLDPWD",
    "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "PWD",     "_"
  };
  HelmSite *self = helm_site_new ();

  self->env = g_get_environ ();
  for (gsize i = 0; i < G_N_ELEMENTS (dropped); i++)
    self->env = g_environ_unsetenv (self->env, dropped[i]);
  return self;
}

const char *
helm_site_get_scratch (const HelmSite *self)
{
  const char *path = helm_pairs_get (self->env, "TMPDIR");

  return path && g_path_is_absolute (path) ? path : "/tmp";
}

static char *
ask_open_mpi_version (void)
{
  const char *argv[] = { "mpirun", "--version", NULL };
  g_autofree char *output = NULL;

  if (!g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                     &output, NULL, NULL, NULL))
    return NULL;
  return helm_mpi_parse_version (output);
}

static gboolean
save (const HelmSite *self, const char *path)
{
  g_autoptr (GVariant) dict = g_variant_ref_sink (helm_site_pack (self));

  return helm_write_file (path, O_TRUNC, g_variant_get_data (dict), g_variant_get_size (dict));
}

int
helm_survey_main (char **arguments)
{
  g_autoptr (HelmSite) self = helm_site_new_from_environment ();

  self->rdma = helm_mpi_has_rdma ("/sys");
  self->mpi_settings = helm_mpi_read_settings (self->env);
  self->open_mpi = ask_open_mpi_version ();
  return save (self, arguments[0]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
