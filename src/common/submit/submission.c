#include "config.h"

#include "common/attachment.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/quantity.h"
#include "common/submit/options.h"
#include "common/submit/staging.h"
#include "common/submit/text-file.h"
#include "common/text.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>

#define UMASK_GIVEN 01000

void
helm_submission_free (HelmSubmission *self)
{
  helm_job_spec_free (self->spec);
  g_free (self);
}

static gboolean
read_defaults (HelmOptionList *options, GError **error)
{
  const char *home = g_getenv ("HOME");
  g_autofree char *of_site = helm_site_file ("sge_request");
  g_autofree char *of_user = helm_is_empty (home) ? NULL : g_build_filename (home, ".sge_request", NULL);
  g_autofree char *of_folder = g_build_filename (options->folder, ".sge_request", NULL);
  const char *paths[] = { of_site, of_user, g_strcmp0 (of_user, of_folder) == 0 ? NULL : of_folder };

  for (gsize i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      g_autoptr (HelmOptionList) of_file = helm_option_list_new (options->audience, options->folder);

      if (paths[i] && g_file_test (paths[i], G_FILE_TEST_EXISTS) &&
          !helm_option_list_read_file (of_file, paths[i], error))
        return FALSE;
      helm_option_list_append (options, of_file);
    }
  return TRUE;
}

/* An option that says how to read the script, and so cannot come from it. */
static const char *
get_early_option (const HelmOptionList *defaults, const HelmOptionList *line, const char *name)
{
  const char *value = helm_option_list_get (line, name);

  return value || helm_option_list_get (line, "-clear") ? value : helm_option_list_get (defaults, name);
}

/* Reads the script into @spec, and its directives into @options. */
static gboolean
read_script (HelmJobSpec *spec, const char *path, const char *prefix, HelmOptionList *options, GError **error)
{
  g_autoptr (GString) text = helm_read_text_file (path, HELM_MAX_SCRIPT_BYTES, error);
  g_autoptr (HelmOptionList) directives = helm_option_list_new (options->audience, options->folder);

  if (!text)
    return FALSE;
  if (text->len == 0)
    return helm_fail (error, HELM_ERROR_FAILED, _ ("The script “%s” is empty"), spec->command);
  if (*prefix && !helm_option_list_read_lines (directives, text->str, prefix, spec->command, error))
    return FALSE;
  helm_option_list_append (options, directives);
  spec->script = g_string_free_to_bytes (g_steal_pointer (&text));
  return TRUE;
}

static char *
default_name (const HelmJobSpec *spec, gboolean is_command_line)
{
  g_autofree char *program = NULL;
  g_autofree char *base = NULL;
  const char *start;

  if (!spec->command)
    return g_strdup ("QRLOGIN");
  start = spec->command + (is_command_line ? strspn (spec->command, " \t\n") : 0);
  program = g_strndup (start, strcspn (start, is_command_line ? "; \t\n" : ""));
  base = g_path_get_basename (program);
  return helm_printable (base);
}

/* umask () can only read by writing, which other threads would feel. */
static gint64
read_umask (void)
{
  g_autofree char *status = NULL;
  const char *line =
      g_file_get_contents ("/proc/self/status", &status, NULL, NULL) ? strstr (status, "\nUmask:") : NULL;

  return line ? UMASK_GIVEN | g_ascii_strtoll (line + strlen ("\nUmask:"), NULL, 8) : 0;
}

static GStrv
describe_origin (const char *folder)
{
  static const char *const names[] = { "HOME", "LOGNAME", "PATH", "SHELL", "TZ", "MAIL", "TERM" };
  GStrv origin = g_new0 (char *, G_N_ELEMENTS (names) + 3);
  char **next = origin;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_getenv (names[i]))
      *next++ = g_strconcat ("SGE_O_", names[i], "=", g_getenv (names[i]), NULL);
  *next++ = g_strconcat ("SGE_O_WORKDIR=", folder, NULL);
  *next = g_strconcat ("SGE_O_HOST=", g_get_host_name (), NULL);
  return origin;
}

/* What a job waits for may yet make its folder. */
static gboolean
check_folder (const HelmJobSpec *spec, const char *grid, GError **error)
{
  struct stat info;
  int cause;

  if (!spec->cwd || spec->holds || spec->after || spec->after_tasks || spec->after_success)
    return TRUE;
  if (stat (spec->cwd, &info) == 0)
    {
      if (S_ISDIR (info.st_mode))
        return TRUE;
      errno = ENOTDIR;
    }
  cause = errno;
  return helm_grid_is_far (grid) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("The job cannot run in the folder “%s”: %s"), spec->cwd,
                    g_strerror (cause));
}

/* Fills in the command from the words after the options. A script's directives go to the end of @defaults. */
static gboolean
read_command (HelmJobSpec *spec, const char *const *words, HelmOptionList *defaults,
              const HelmOptionList *line, gboolean *compiled, GError **error)
{
  const char *binary = get_early_option (defaults, line, "-b");
  const char *prefix = get_early_option (defaults, line, "-C");
  gboolean from_stdin = !words[0] || g_str_equal (words[0], "-");
  g_autofree char *path = NULL;

  spec->binary = spec->interactive;
  if (binary && !helm_parse_bool (binary, &spec->binary))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("invalid argument \"%s\" for -b y|n"), binary);
  if (spec->interactive && !words[0])
    {
      spec->binary = TRUE;
      return TRUE;
    }
  if (spec->binary && helm_is_empty (words[0]))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("-b y needs a command"));

  spec->command = g_strdup (from_stdin && !spec->binary ? "STDIN" : words[0]);
  if (words[0] && words[1])
    spec->args = g_strdupv ((char **) words + 1);
  if (spec->binary)
    return TRUE;
  if (!from_stdin)
    path =
        g_path_is_absolute (words[0]) ? g_strdup (words[0]) : g_build_filename (line->folder, words[0], NULL);
  *compiled = path && helm_is_compiled_program (path);
  if (!*compiled)
    return read_script (spec, path, prefix ? prefix : "#$", defaults, error);
  g_free (spec->command);
  spec->command = g_steal_pointer (&path);
  return TRUE;
}

static gboolean
complete (HelmSubmission *self, gboolean compiled, const char *folder, const char *grid, GError **error)
{
  HelmJobSpec *spec = self->spec;

  if (!spec->name)
    spec->name = default_name (spec, spec->binary && !spec->no_shell);
  spec->no_shell = compiled || (spec->binary && spec->no_shell);
  spec->binary = spec->binary || compiled;
  spec->mpirun = compiled && spec->pe && !g_str_equal (spec->pe, "smp");
  spec->holds = self->add_holds;
  spec->umask = read_umask ();
  spec->origin = describe_origin (folder);
  if (spec->interactive)
    {
      g_clear_pointer (&spec->stdin_path, g_free);
      g_clear_pointer (&spec->stdout_path, g_free);
      g_clear_pointer (&spec->stderr_path, g_free);
    }
  else
    spec->terminal = self->pty == HELM_CHOICE_YES;
  return self->inherit || (check_folder (spec, grid, error) && helm_staging_complete (spec, folder, error));
}

static HelmSubmission *
read_submission (HelmAudience audience, const char *const *words, const char *folder, const char *grid,
                 GError **error)
{
  g_autoptr (HelmSubmission) self = g_new0 (HelmSubmission, 1);
  g_autoptr (HelmOptionList) options = helm_option_list_new (audience, folder);
  g_autoptr (HelmOptionList) line = helm_option_list_new (audience, folder);
  gboolean compiled = FALSE;

  self->spec = helm_job_spec_new ();
  self->spec->interactive = self->spec->now = audience == HELM_FOR_QRSH;
  if (!helm_option_list_read_words (line, &words, error))
    return NULL;
  self->help = helm_option_list_get (line, "-help") != NULL;
  if (self->help)
    return g_steal_pointer (&self);
  if (g_strcmp0 (*words, "--") == 0)
    words++;

  if ((!helm_option_list_get (line, "-inherit") && !read_defaults (options, error)) ||
      !read_command (self->spec, words, options, line, &compiled, error))
    return NULL;
  helm_option_list_append (options, line);
  if (!helm_option_list_apply (options, self, error) || !complete (self, compiled, folder, grid, error))
    return NULL;
  return g_steal_pointer (&self);
}

HelmSubmission *
helm_submission_new (const char *const *words, const char *folder, GError **error)
{
  return read_submission (HELM_FOR_QSUB, words, folder, helm_grid_name (), error);
}

HelmSubmission *
helm_submission_new_for_grid (const char *const *words, const char *folder, const char *grid, GError **error)
{
  return read_submission (HELM_FOR_QSUB, words, folder, grid ? grid : helm_grid_name (), error);
}

HelmSubmission *
helm_submission_new_interactive (const char *const *words, const char *folder, GError **error)
{
  return read_submission (HELM_FOR_QRSH, words, folder, helm_grid_name (), error);
}
