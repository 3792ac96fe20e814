#include "config.h"

#include "common/r-script.h"
#include "common/text.h"

/* Only the lead host has the script, so it is named by a variable and not on every rank's command line. */
#define SCRIPT_VARIABLE "GRIDHELM_R_SCRIPT"
#define SCRIPT "Sys.getenv('" SCRIPT_VARIABLE "')"

typedef struct
{
  const char *signs[4];
  gboolean on_every_rank;
  const char *code; /* that runs the script, or NULL if Rscript does */
} Style;

/* The first with a sign in the script counts. */
static const Style styles[] = {
  { { "grid_cluster", "mpi.spawn.Rslaves" } },
  /* snow's own stopCluster() disconnects from the workers that it started, which in Open MPI never returns.
   */
  { { "makeMPIcluster", "makeCluster" },
    FALSE,
    "setHook(packageEvent('snow', 'onLoad'), function(...)"
    " registerS3method('stopCluster', 'spawnedMPIcluster', envir = asNamespace('snow'), function(cl) {"
    " for (node in cl) snow::sendCall(node, eval, list(quote({ Rmpi::mpi.comm.free(1); Rmpi::mpi.quit() })));"
    " snow::setMPIcluster(NULL); invisible(Rmpi::mpi.comm.free(1)) }));"
    " source(" SCRIPT ", print.eval = TRUE)" },
  { { "getMPIcluster" },
    TRUE,
    "source(system.file('RMPISNOWprofile', package = 'snow')); source(" SCRIPT ", print.eval = TRUE)" },
  { { "mpi.comm.rank", "startMPIcluster" },
    TRUE,
    "source(print.eval = TRUE, exprs = parse(text = local({"
    " lines <- if (Rmpi::mpi.comm.rank(0) == 0) readLines(" SCRIPT ", warn = FALSE);"
    " sent <- Rmpi::mpi.bcast.Robj(lines, comm = 0); if (is.null(lines)) sent else lines })))" },
};

gboolean
helm_is_r_file_name (const char *path)
{
  return path && (g_str_has_suffix (path, ".R") || g_str_has_suffix (path, ".r"));
}

static gboolean
mentions (GBytes *script, const char *word)
{
  gsize size;
  const char *text = g_bytes_get_data (script, &size);

  return memmem (text, size, word, strlen (word)) != NULL;
}

static const Style *
find_style (GBytes *script)
{
  /* Package parallel has a makeCluster too. */
  if (!mentions (script, "grid_cluster") && !mentions (script, "MPI") && !mentions (script, "Rmpi"))
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (styles); i++)
    for (const char *const *sign = styles[i].signs; *sign; sign++)
      if (mentions (script, *sign))
        return &styles[i];
  return NULL;
}

static gboolean
is_rscript (const char *const *interpreter)
{
  for (const char *const *word = interpreter; *word; word++)
    if (g_str_has_suffix (*word, "Rscript"))
      return TRUE;
  return FALSE;
}

GStrv
helm_r_command_with_mpi (const HelmJobSpec *spec, const char *const *interpreter, const char *script)
{
  const Style *style =
      spec->pe && spec->script && is_rscript (interpreter) ? find_style (spec->script) : NULL;
  g_autoptr (GStrvBuilder) words = NULL;
  g_autofree char *naming = NULL;

  if (!style)
    return NULL;
  words = g_strv_builder_new ();
  naming = g_strconcat (SCRIPT_VARIABLE "=", script, NULL);
  /* A rank that ends without MPI_Finalize is then no reason to end the job: few scripts call it. */
  g_strv_builder_add_many (words, "env", naming, "mpirun", "--mca", "orte_allowed_exit_without_sync", "1",
                           NULL);
  if (!style->on_every_rank)
    g_strv_builder_add_many (words, "-np", "1", NULL);
  g_strv_builder_addv (words, (const char **) interpreter);
  if (style->code)
    g_strv_builder_add_many (words, "-e", style->code, NULL);
  else
    g_strv_builder_add (words, script);
  return g_strv_builder_end (words);
}
