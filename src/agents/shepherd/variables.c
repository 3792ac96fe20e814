#include "config.h"

#include "agents/folder.h"
#include "agents/interfaces.h"
#include "agents/mpi.h"
#include "agents/shepherd/variables.h"
#include "common/client.h"
#include "common/text.h"

#include <unistd.h>

static void
set_grid_variables (HelmEnvironment *env, const HelmShare *share)
{
  const HelmShepherd *shepherd = share->shepherd;
  g_autofree char *root = g_build_filename (shepherd->agent_folder, HELM_SGE_ROOT, NULL);
  g_autofree char *commands = helm_folder_get_commands (shepherd->agent_folder);
  g_autofree char *socket = g_build_filename (shepherd->agent_folder, HELM_CLIENT_SOCKET, NULL);
  g_autofree char *mark = helm_claim_get_mark (share->claim, share->launch->key);

  helm_environment_set (env, "ARC", helm_arch_name ());
  helm_environment_set (env, "SGE_ARCH", helm_arch_name ());
  helm_environment_set (env, "SGE_ROOT", root);
  helm_environment_set (env, "SGE_CELL", HELM_SGE_CELL);
  helm_environment_set (env, "SGE_CLUSTER_NAME", shepherd->site->grid);
  helm_environment_set (env, "SGE_BINARY_PATH", commands);
  helm_environment_set (env, "SGE_JOB_SPOOL_DIR", shepherd->folder);
  helm_environment_set (env, "HOSTNAME", shepherd->site->host);
  helm_environment_set (env, HELM_AGENT_SOCKET_VARIABLE, socket);
  helm_environment_set (env, HELM_MARK_VARIABLE, mark);
  helm_environment_prepend_path (env, commands);
}

static void
set_task_number (HelmEnvironment *env, const char *name, const HelmLaunch *launch, gint64 number)
{
  if (launch->task)
    helm_environment_set_number (env, name, number);
  else
    helm_environment_set (env, name, "undefined");
}

static void
set_job_variables (HelmEnvironment *env, const HelmShare *share, const char *cwd)
{
  const HelmLaunch *launch = share->launch;
  const HelmJobSpec *spec = share->spec;
  guint n_queues = launch->allotment ? g_strv_length (launch->allotment) : 1;

  helm_environment_set_pairs (env, spec->origin);
  helm_environment_set_number (env, "JOB_ID", launch->id);
  helm_environment_set (env, "JOB_NAME", spec->name);
  helm_environment_set (env, "REQUEST", spec->name);
  helm_environment_set (env, "JOB_SCRIPT", share->script ? share->script : spec->command);
  helm_environment_set (env, "ENVIRONMENT", "BATCH");
  helm_environment_set (env, "QUEUE", launch->queue);
  helm_environment_set (env, "SGE_ACCOUNT", spec->account ? spec->account : "sge");
  helm_environment_set_number (env, "RESTARTED", launch->restarted);
  set_task_number (env, "SGE_TASK_ID", launch, launch->task);
  set_task_number (env, "SGE_TASK_FIRST", launch, spec->task_first);
  set_task_number (env, "SGE_TASK_LAST", launch, spec->task_last);
  set_task_number (env, "SGE_TASK_STEPSIZE", launch, MAX (spec->task_step, 1));

  helm_environment_set_number (env, "NSLOTS", MAX (launch->slots, 1));
  helm_environment_set_number (env, "NHOSTS", MAX (share->n_hosts, 1));
  helm_environment_set_number (env, "NQUEUES", n_queues);
  helm_environment_set (env, "PE", launch->pe);
  helm_environment_set (env, "PE_HOSTFILE", share->pe_hostfile);
  helm_environment_set (env, "SGE_BINDING", share->claim->cpus);

  helm_environment_set (env, "PWD", cwd);
  helm_environment_set (env, "SGE_CWD_PATH", cwd);
  helm_environment_set (env, "TMPDIR", share->claim->scratch[0]);
  helm_environment_set (env, "TMP", share->claim->scratch[0]);
}

static void
set_devices (HelmEnvironment *env, const HelmLaunch *launch)
{
  g_autofree char *pair = g_strconcat ("CUDA_VISIBLE_DEVICES=", launch->gpus, NULL);

  if (launch->gpus || launch->hide_gpus)
    helm_environment_set_noted (env, (char *[]){ pair, NULL });
}

static GBytes *
get_job_text (const HelmJobSpec *spec)
{
  g_autofree char *arguments = NULL;

  if (spec->script)
    return g_bytes_ref (spec->script);
  arguments = g_strjoinv (" ", (char **) helm_strv (spec->args));
  return g_string_free_to_bytes (g_string_append (g_string_new (spec->command), arguments));
}

/* A parallel job may bring another Open MPI on its PATH, so its parameter files are read afresh. That can
 * hang, and so is done only before its first process. */
static char *const *
get_mpi_settings (HelmShare *share, char *const *env)
{
  if (!share->pe_hostfile)
    return share->shepherd->site->mpi_settings;
  if (!share->mpi_settings)
    share->mpi_settings = helm_mpi_read_settings (env);
  return share->mpi_settings;
}

static void
set_mpi_defaults (HelmEnvironment *env, HelmShare *share)
{
  const HelmSite *site = share->shepherd->site;
  gboolean parallel = share->pe_hostfile != NULL;
  g_autofree char **so_far = helm_environment_list (env);
  g_autofree char *one_slot = g_build_filename (share->shepherd->agent_folder, HELM_ONE_SLOT_HOSTFILE, NULL);
  g_autoptr (GBytes) text = get_job_text (share->spec);
  const char *subnet = share->n_hosts > 1 ? share->launch->subnet : NULL;
  g_autofree char *interface = subnet ? helm_find_interface (subnet) : NULL;
  HelmMpiJob job = { .hostfile = parallel ? share->mpi_hostfile : one_slot,
                     .subnet = subnet,
                     .interface = interface,
                     .shared_memory_folder = share->claim->scratch[1],
                     .parallel = parallel,
                     .rdma = site->rdma,
                     .root = geteuid () == 0,
                     .settings = get_mpi_settings (share, so_far),
                     .env = so_far,
                     .text = text };
  g_auto (GStrv) defaults = helm_mpi_get_defaults (&job);

  helm_environment_set_noted (env, defaults);
}

HelmEnvironment *
helm_share_make_environment (HelmShare *share, const char *cwd, char *const *sent)
{
  HelmEnvironment *env = helm_environment_new (share->shepherd->site->env);

  helm_environment_add_sent (env, share->spec->env, share->spec->origin);
  helm_environment_add_sent (env, sent, share->spec->origin);
  set_grid_variables (env, share);
  set_job_variables (env, share, cwd);
  set_devices (env, share->launch);
  set_mpi_defaults (env, share);
  return env;
}
