#include "config.h"

#include "agents/files.h"
#include "agents/mpi.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define SITE_MTL "site-mtl"

typedef struct
{
  const HelmMpiJob *job;
  GStrvBuilder *variables;
} Defaults;

/* A script that names a parameter is about to set it, and some of ours would clash with that. */
static gboolean
is_chosen (const HelmMpiJob *job, const char *parameter)
{
  g_autofree char *for_version_4 = g_strconcat ("OMPI_MCA_", parameter, NULL);
  g_autofree char *for_version_5 = g_strconcat ("PRTE_MCA_", parameter, NULL);
  gsize length = 0;
  const char *text = job->text ? g_bytes_get_data (job->text, &length) : NULL;

  return helm_pairs_get (job->env, for_version_4) || helm_pairs_get (job->env, for_version_5) ||
         helm_pairs_get (job->settings, parameter) ||
         (text && strchr (parameter, '_') && memmem (text, length, parameter, strlen (parameter)));
}

static void
add_variable (Defaults *self, const char *name, const char *value)
{
  g_autofree char *pair = g_strconcat (name, "=", value, NULL);

  if (!helm_pairs_get (self->job->env, name))
    g_strv_builder_add (self->variables, pair);
}

/* @rival is another parameter that decides the same matter, or NULL. */
static void
add_parameter (Defaults *self, const char *variable, const char *value, const char *rival)
{
  const char *parameter = variable + strlen ("OMPI_MCA_");

  if (value && !is_chosen (self->job, parameter) && !(rival && is_chosen (self->job, rival)))
    add_variable (self, variable, value);
}

/* Looking for Omni-Path and TrueScale cards takes most of a small job's time. */
static void
skip_probes (Defaults *self)
{
  const char *excluded = helm_pairs_get (self->job->settings, SITE_MTL);
  g_autofree char *value = g_strconcat (excluded ? excluded : "^ofi", ",psm,psm2", NULL);
  const char *pml = helm_pairs_get (self->job->env, "OMPI_MCA_pml");

  if (!pml)
    pml = helm_pairs_get (self->job->settings, "pml");
  if (g_strcmp0 (pml, "cm") != 0)
    add_parameter (self, "OMPI_MCA_mtl", value, NULL);
  /* Or each unbound rank would survey the hardware again, only to find that it is to stay unbound. */
  if (!is_chosen (self->job, "hwloc_base_binding_policy"))
    add_parameter (self, "OMPI_MCA_orte_bound_at_launch", "1", NULL);
}

GStrv
helm_mpi_get_defaults (const HelmMpiJob *job)
{
  g_autoptr (GStrvBuilder) variables = g_strv_builder_new ();
  Defaults self = { job, variables };

  add_parameter (&self, "OMPI_MCA_orte_default_hostfile", job->hostfile, NULL);
  add_parameter (&self, "PRTE_MCA_prte_default_hostfile", job->hostfile, NULL);
  /* Otherwise every job on the host would be pinned to the first cores. */
  add_parameter (&self, "OMPI_MCA_hwloc_base_binding_policy", "none", "hwloc_default_binding_policy");
  add_parameter (&self, "PRTE_MCA_hwloc_default_binding_policy", "none", "hwloc_base_binding_policy");
  if (!job->rdma)
    skip_probes (&self);
  /* MPICH talks through UCX, which would try a docker0 too. With RDMA, naming a device would shut that out.
   */
  if (job->interface && !job->rdma && !is_chosen (job, "UCX_NET_DEVICES"))
    add_variable (&self, "UCX_NET_DEVICES", job->interface);
  if (job->root)
    {
      add_variable (&self, "OMPI_ALLOW_RUN_AS_ROOT", "1");
      add_variable (&self, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    }
  if (job->parallel)
    {
      add_parameter (&self, "OMPI_MCA_plm_rsh_no_tree_spawn", "1", NULL);
      add_parameter (&self, "PRTE_MCA_plm_ssh_no_tree_spawn", "1", NULL);
      /* Killed ranks leave their segments behind, so these go where the shepherd clears up. */
      add_parameter (&self, "OMPI_MCA_btl_vader_backing_directory", job->shared_memory_folder,
                     "btl_sm_backing_directory");
      add_parameter (&self, "OMPI_MCA_btl_tcp_if_include", job->subnet, "btl_tcp_if_exclude");
      add_parameter (&self, "OMPI_MCA_oob_tcp_if_include", job->subnet, "oob_tcp_if_exclude");
      add_parameter (&self, "PRTE_MCA_prte_if_include", job->subnet, "prte_if_exclude");
    }
  return g_strv_builder_end (variables);
}

static void
read_parameters (GStrvBuilder *settings, const char *folder, const char *name, gboolean of_site)
{
  g_autofree char *text = helm_read_in (folder, name);
  g_auto (GStrv) lines = g_strsplit (helm_or_empty (text), "\n", -1);

  for (char **line = lines; *line; line++)
    {
      g_autofree char *parameter = NULL;
      g_autofree char *value = g_strdup (helm_pair_split (*line, &parameter));
      g_autofree char *pair = NULL;
      gboolean extensible;

      if (!value || *g_strstrip (parameter) == '#')
        continue;
      extensible = *g_strstrip (value) == '^' && of_site && g_str_equal (parameter, "mtl");
      pair = g_strconcat (extensible ? SITE_MTL : parameter, "=", value, NULL);
      g_strv_builder_add (settings, pair);
    }
}

/* The etc folder that goes with the first mpirun on @path. */
static char *
find_site_folder (const char *path)
{
  g_auto (GStrv) folders = g_strsplit (helm_or_empty (path), ":", -1);

  for (char **folder = folders; *folder; folder++)
    {
      g_autofree char *program = g_build_filename (*folder, "mpirun", NULL);
      g_autofree char *real = access (program, X_OK) == 0 ? realpath (program, NULL) : NULL;

      if (real)
        return g_str_has_prefix (real, "/usr/bin/") ? g_strdup ("/etc/openmpi")
                                                    : g_canonicalize_filename ("../../etc", real);
    }
  return NULL;
}

GStrv
helm_mpi_read_settings (char *const *env)
{
  static const char *const file_lists[] = { "OMPI_MCA_mca_base_param_files", "OMPI_MCA_mca_param_files",
                                            "OMPI_MCA_mca_base_param_file_prefix",
                                            "OMPI_MCA_mca_base_envar_file_prefix" };
  g_autoptr (GStrvBuilder) settings = g_strv_builder_new ();
  g_autofree char *site = find_site_folder (helm_pairs_get (env, "PATH"));
  const char *home = helm_or_empty (helm_pairs_get (env, "HOME"));

  if (site)
    {
      read_parameters (settings, site, "openmpi-mca-params.conf", TRUE);
      read_parameters (settings, site, "prte-mca-params.conf", TRUE);
    }
  read_parameters (settings, "/etc/ucx", "ucx.conf", TRUE);
  read_parameters (settings, home, "ucx.conf", FALSE);
  read_parameters (settings, home, ".openmpi/mca-params.conf", FALSE);
  read_parameters (settings, home, ".prte/mca-params.conf", FALSE);
  for (gsize i = 0; i < G_N_ELEMENTS (file_lists); i++)
    {
      g_auto (GStrv) files = g_strsplit_set (helm_or_empty (helm_pairs_get (env, file_lists[i])), ",:", -1);

      for (char **file = files; *file; file++)
        read_parameters (settings, "", *file, FALSE);
    }
  return g_strv_builder_end (settings);
}

char *
helm_mpi_parse_version (const char *output)
{
  static const char *const products[] = { "(Open MPI) ", "(OpenRTE) " };

  for (gsize i = 0; i < G_N_ELEMENTS (products); i++)
    {
      const char *version = strstr (output, products[i]);

      if (version)
        {
          version += strlen (products[i]);
          return g_strndup (version, strcspn (version, " \r\n"));
        }
    }
  return NULL;
}

gboolean
helm_mpi_has_rdma (const char *sys_root)
{
  static const char *const classes[] = { "infiniband", "cxi" };

  for (gsize i = 0; i < G_N_ELEMENTS (classes); i++)
    {
      g_autofree char *path = g_build_filename (sys_root, "class", classes[i], NULL);
      g_autoptr (GDir) devices = g_dir_open (path, 0, NULL);

      if (devices && g_dir_read_name (devices))
        return TRUE;
    }
  return FALSE;
}
