#include "config.h"

#include "common/job-command.h"
#include "common/r-script.h"
#include "common/text.h"

#include <unistd.h>

#define MAX_INTERPRETER_LINE_BYTES 4096

gboolean
helm_is_c_shell (const char *path)
{
  return path && g_str_has_suffix (path, "csh");
}

/* Only bash passes exported functions on, and scripts without "#!" tend to assume it. */
static const char *
bourne_shell (void)
{
  return access ("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
}

/* As the kernel reads it, which cannot be left to do so: the spool may be mounted noexec. */
static gboolean
add_interpreter_line (GStrvBuilder *argv, GBytes *script)
{
  gsize size;
  const char *text = g_bytes_get_data (script, &size);
  g_autofree char *line = NULL;
  char *argument;

  if (size < 2 || memcmp (text, "#!", 2) != 0)
    return FALSE;
  line = g_strndup (text + 2, MIN (size - 2, MAX_INTERPRETER_LINE_BYTES));
  line[strcspn (line, "\n")] = '\0';
  if (!*g_strstrip (line))
    return FALSE;
  argument = strpbrk (line, " \t");
  if (argument)
    *argument++ = '\0';
  g_strv_builder_add (argv, line);
  if (argument)
    g_strv_builder_add (argv, g_strchug (argument));
  return TRUE;
}

GStrv
helm_command_for_shell (const char *shell, const char *const *words)
{
  g_autofree char *line = g_strjoinv (" ", (char **) words);
  const char *argv[] = { shell ? shell : bourne_shell (), helm_is_c_shell (shell) ? "-fc" : "-c", line,
                         NULL };

  return g_strdupv ((char **) argv);
}

static void
add_script (GStrvBuilder *argv, const HelmJobSpec *spec, const char *script)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) interpreter = NULL;
  g_auto (GStrv) with_mpi = NULL;

  if (spec->interpreter)
    g_strv_builder_add (builder, spec->interpreter);
  else if (!spec->script || !add_interpreter_line (builder, spec->script))
    g_strv_builder_add (builder, helm_is_r_file_name (spec->command) ? "Rscript" : bourne_shell ());
  interpreter = g_strv_builder_end (builder);
  with_mpi = helm_r_command_with_mpi (spec, helm_strv (interpreter), script);
  g_strv_builder_addv (argv, (const char **) (with_mpi ? with_mpi : interpreter));
  if (!with_mpi)
    g_strv_builder_add (argv, script);
}

GStrv
helm_command_for_job (const HelmJobSpec *spec, const char *script)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  if (spec->binary && spec->mpirun)
    g_strv_builder_add (builder, "mpirun");
  if (spec->binary)
    g_strv_builder_add (builder, helm_or_empty (spec->command));
  else
    add_script (builder, spec, script);
  g_strv_builder_addv (builder, (const char **) helm_strv (spec->args));
  words = g_strv_builder_end (builder);
  return spec->binary && !spec->no_shell ? helm_command_for_shell (spec->interpreter, helm_strv (words))
                                         : g_steal_pointer (&words);
}

static gboolean
is_plain_word (const char *word)
{
  return *word && !word[strspn (word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./,:")];
}

GStrv
helm_command_without_shell (const HelmJobSpec *spec)
{
  HelmJobSpec direct = *spec;

  if (!spec->binary || spec->no_shell || spec->interpreter || !spec->command ||
      !strchr (spec->command, '/') || !is_plain_word (spec->command))
    return NULL;
  for (const char *const *word = helm_strv (spec->args); *word; word++)
    if (!is_plain_word (*word))
      return NULL;
  direct.no_shell = TRUE;
  return helm_command_for_job (&direct, NULL);
}

static char *
pick_for_host (const char *list, const HelmPathContext *context)
{
  g_auto (GStrv) items = g_strsplit (list, ",", -1);
  const char *general = NULL;
  gboolean has_hosts = FALSE;

  for (char **item = items; *item; item++)
    {
      char *colon = *item + strspn (*item, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.");

      if (*colon != ':')
        {
          general = *item;
          continue;
        }
      has_hosts = TRUE;
      *colon = '\0';
      if (!**item)
        general = colon + 1;
      else if (g_ascii_strcasecmp (*item, context->host) == 0 ||
               g_ascii_strcasecmp (*item, context->hostname) == 0)
        return g_strdup (colon + 1);
    }
  /* Without any host, commas can only be part of the name. */
  return g_strdup (has_hosts ? general : list);
}

static char *
expand (const char *pattern, const HelmPathContext *context)
{
  g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, context->id);
  g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, context->task);
  const char *task = context->task ? number : "undefined";
  const char *const names[][2] = { { "$HOME", context->home },
                                   { "$USER", context->user },
                                   { "$JOB_ID", id },
                                   { "$JOB_NAME", context->job_name },
                                   { "$HOSTNAME", context->host },
                                   { "$TASK_ID", task },
                                   { "$SGE_TASK_ID", task } };
  GString *path = g_string_new (NULL);

  if (*pattern == '~')
    {
      gsize n = strcspn (pattern + 1, "/");

      if (n == 0 || (n == strlen (context->user) && strncmp (pattern + 1, context->user, n) == 0))
        {
          g_string_append (path, context->home);
          pattern += n + 1;
        }
    }
  while (*pattern)
    {
      gsize i = 0;

      while (i < G_N_ELEMENTS (names) && !g_str_has_prefix (pattern, names[i][0]))
        i++;
      if (i == G_N_ELEMENTS (names))
        g_string_append_c (path, *pattern++);
      else
        {
          g_string_append (path, names[i][1]);
          pattern += strlen (names[i][0]);
        }
    }
  return g_string_free (path, FALSE);
}

char *
helm_resolve_path (const char *list, const HelmPathContext *context)
{
  g_autofree char *pattern = list ? pick_for_host (list, context) : NULL;
  g_autofree char *path = NULL;

  if (helm_is_empty (pattern))
    return NULL;
  path = expand (pattern, context);
  if (g_path_is_absolute (path))
    return g_steal_pointer (&path);
  return g_build_filename (context->cwd, g_str_has_prefix (path, "./") ? path + 2 : path, NULL);
}

char *
helm_default_output_path (const char *folder, char letter, const HelmPathContext *context)
{
  g_autoptr (GString) name = g_string_new (context->job_name);

  g_strdelimit (name->str, "/", '_');
  g_string_append_printf (name, ".%c%" G_GINT64_FORMAT, letter, context->id);
  if (context->task)
    g_string_append_printf (name, ".%" G_GINT64_FORMAT, context->task);
  return g_build_filename (folder, name->str, NULL);
}
