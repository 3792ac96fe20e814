/* gridhelmd, a grid's master. */
#include "config.h"

#include "backend/access/shared-master.h"
#include "backend/daemon.h"
#include "backend/engines/cluster/cluster.h"
#include "backend/requests/server.h"
#include "backend/restore.h"
#include "common/error.h"
#include "common/paths.h"

#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>

typedef struct
{
  gboolean detach;
  gboolean here;
  gboolean paused;
  gboolean launched;
  gboolean version;
  char *backup;
} Options;

static gboolean
parse_options (Options *options, int argc, char **argv, GError **error)
{
  const GOptionEntry entries[] = {
    { "detach", 0, 0, G_OPTION_ARG_NONE, &options->detach,
      N_ ("Go to the background, and return once a master runs") },
    { "here", 0, 0, G_OPTION_ARG_NONE, &options->here, N_ ("Move the grid to this machine") },
    { "paused", 0, 0, G_OPTION_ARG_NONE, &options->paused, N_ ("Start no jobs") },
    { "restore", 0, 0, G_OPTION_ARG_FILENAME, &options->backup,
      N_ ("Replace the stopped grid’s database with a backup, and exit"), N_ ("FILE") },
    { "launched", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &options->launched },
    { "version", 0, 0, G_OPTION_ARG_NONE, &options->version, N_ ("Print the version") },
    { 0 },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);

  g_option_context_set_summary (context,
                                _ ("Runs the master of the grid that GRIDHELM_HOME and GRIDHELM_GRID name."));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  return g_option_context_parse (context, &argc, &argv, error) &&
         (argc == 1 || helm_fail (error, HELM_ERROR_INVALID, _ ("Unexpected argument “%s”"), argv[1]));
}

static gboolean
on_signal (gpointer server)
{
  helm_server_quit (server);
  return G_SOURCE_CONTINUE;
}

static void
on_open (gpointer folder)
{
  helm_daemon_report (folder, NULL);
  g_message ("Gridhelm %s is serving %s", HELM_VERSION, (const char *) folder);
}

/* Each host and each waiting client takes descriptors. */
static void
raise_file_limit (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) < 0)
    return;
  limit.rlim_cur = MAX (limit.rlim_cur, MIN (limit.rlim_max, 65536));
  setrlimit (RLIMIT_NOFILE, &limit);
}

/* Any command may have started the master, and the local agent and its jobs would inherit that command's
 * limits. Only root can undo a hard limit or a nice value. */
static void
shed_inherited_limits (void)
{
  static const int resources[] = { RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_RSS, RLIMIT_AS };

  for (gsize i = 0; i < G_N_ELEMENTS (resources); i++)
    {
      struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

      if (setrlimit (resources[i], &limit) < 0 && getrlimit (resources[i], &limit) == 0)
        setrlimit (resources[i], &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    }
  setpriority (PRIO_PROCESS, 0, 0);
}

static HelmEngine *
open_engine (HelmServer *server, const char *folder, const Options *options, GError **error)
{
  HelmAttachment *attachment = helm_attachment_load (folder, error);

  if (attachment)
    return helm_cluster_engine_new (server, folder, attachment, error);
  return *error ? NULL : helm_builtin_engine_new (server, folder, options->paused, error);
}

static gboolean
serve (const char *folder, const Options *options, GError **error)
{
  g_autofree char *socket = helm_master_dup_socket_path (folder);
  HelmServer *server;
  HelmEngine *engine;
  int listener;

  (void) signal (SIGPIPE, SIG_IGN);
  (void) signal (SIGXFSZ, SIG_IGN);
  raise_file_limit ();
  if (options->launched)
    shed_inherited_limits ();
  mallopt (M_ARENA_MAX, 2); /* the threads of SSH links would each get a heap */
  if (!helm_daemon_claim (folder, options->here, error) ||
      (listener = helm_master_listen (folder, error)) < 0)
    return FALSE;

  server = helm_server_new (listener, folder, options->launched ? on_open : NULL, (gpointer) folder);
  engine = open_engine (server, folder, options, error);
  if (engine)
    {
      g_unix_signal_add (SIGTERM, on_signal, server);
      g_unix_signal_add (SIGINT, on_signal, server);
      helm_server_run (server, engine);
    }
  unlink (socket);
  helm_server_free (server);
  return engine != NULL;
}

static gboolean
detach (const char *folder, const Options *options, GError **error)
{
  const char *words[3] = { NULL };
  guint n_words = 0;

  if (options->here)
    words[n_words++] = "--here";
  if (options->paused)
    words[n_words] = "--paused";
  return helm_daemon_launch (folder, words, error);
}

static void
restore (const char *folder, const Options *options, GError **error)
{
  gint64 n_held =
      helm_daemon_claim (folder, options->here, error) ? helm_restore (folder, options->backup, error) : -1;

  if (n_held >= 0)
    g_print (ngettext ("Restored; %ld unfinished job is held.\n", "Restored; %ld unfinished jobs are held.\n",
                       n_held),
             (long) n_held);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = NULL;
  Options options = { 0 };

  /* Messages stay untranslated: they are stored, and they go to clients in any language. */
  (void) setlocale (LC_CTYPE, "C.UTF-8");
  if (parse_options (&options, argc, argv, &error) &&
      (options.version || (folder = helm_master_find_folder (&error))))
    {
      if (options.version)
        g_print ("gridhelmd %s\n", HELM_VERSION);
      else if (options.backup)
        restore (folder, &options, &error);
      else if (options.detach)
        detach (folder, &options, &error);
      else
        serve (folder, &options, &error);
    }
  if (error && options.launched)
    helm_daemon_report (folder, error);
  else if (error)
    g_printerr ("%s\n", error->message);
  g_free (options.backup);
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
