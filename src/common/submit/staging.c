#include "config.h"

#include "common/error.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <fnmatch.h>
#include <glib/gi18n-lib.h>

static void
replace (char **field, char *value)
{
  g_free (*field);
  *field = value;
}

static void
append (GStrv *list, char *item)
{
  guint length = *list ? g_strv_length (*list) : 0;

  *list = g_renew (char *, *list, length + 2);
  (*list)[length] = item;
  (*list)[length + 1] = NULL;
}

gboolean
helm_staging_add_paths (GStrv *list, const char *text)
{
  g_auto (GStrv) items = g_strsplit (text, ",", -1);
  guint before = *list ? g_strv_length (*list) : 0;
  guint length = before;

  *list = g_renew (char *, *list, length + g_strv_length (items) + 1);
  for (char **item = items; *item; item++)
    if (*g_strstrip (*item))
      (*list)[length++] = g_strdup (*item);
  (*list)[length] = NULL;
  return length > before;
}

char *
helm_path_within (const char *folder, const char *path)
{
  g_autofree char *base = g_canonicalize_filename (folder, "/");
  g_autofree char *whole = g_canonicalize_filename (path, base);
  gsize length = g_str_equal (base, "/") ? 0 : strlen (base);

  if (g_str_equal (whole, base))
    return g_strdup (".");
  return strncmp (whole, base, length) == 0 && whole[length] == '/' ? g_strdup (whole + length + 1) : NULL;
}

gboolean
helm_staging_has_moved (const char *before, const char *after)
{
  const char *folder = strstr (before, HELM_STAGE_PREFIX);
  g_autofree char *inside =
      folder ? g_canonicalize_filename (helm_or_empty (strchr (folder + 1, '/')), "/") : NULL;

  return inside && !strstr (after, HELM_STAGE_PREFIX) && g_str_has_suffix (after, inside);
}

static void
fill_in (GString *text, const char *name, gint64 number)
{
  g_autofree char *digits = g_strdup_printf ("%" G_GINT64_FORMAT, number);

  g_string_replace (text, name, number ? digits : "undefined", 0);
}

char *
helm_staging_expand (const char *pattern, gint64 id, gint64 task)
{
  GString *text = g_string_new (pattern);

  fill_in (text, "$TASK_ID", task);
  fill_in (text, "$SGE_TASK_ID", task);
  if (id)
    fill_in (text, "$JOB_ID", id);
  return g_string_free (text, FALSE);
}

/* No shell has seen a directive. */
static void
expand_home (char **path)
{
  const char *home = g_getenv ("HOME");

  if (home && (g_str_has_prefix (*path, "~/") || g_str_has_prefix (*path, "$HOME/")))
    replace (path, g_strconcat (home, strchr (*path, '/'), NULL));
}

/* A file in the job's folder is the private folder's. Any other is the host's own. */
static void
localize_stream (char **path, const char *folder)
{
  g_autofree char *whole = g_strdup (*path);
  g_autofree char *inside = NULL;

  if (!whole)
    return;
  expand_home (&whole);
  if (g_path_is_absolute (whole) && (inside = helm_path_within (folder, whole)))
    replace (path, g_strconcat (inside, g_str_has_suffix (whole, "/") ? "/" : "", NULL));
}

/* A system's own programs need that system's libraries, so each host runs its own. */
static gboolean
is_installed (const char *program)
{
  return g_str_has_prefix (program, "/usr/") || g_str_has_prefix (program, "/bin/") ||
         g_str_has_prefix (program, "/sbin/");
}

static void
localize_program (HelmJobSpec *spec)
{
  g_autofree char *name = NULL;

  if (!spec->binary || !spec->command || !g_path_is_absolute (spec->command))
    return;
  name = helm_path_within (spec->cwd, spec->command);
  /* A job that it waits for may have yet to build it. */
  if (!g_file_test (spec->command, G_FILE_TEST_IS_REGULAR) && !(name && helm_spec_follows_others (spec)))
    return;
  if (!name && is_installed (spec->command))
    return;
  if (!name)
    {
      append (&spec->stage_in, g_strdup (spec->command));
      name = g_path_get_basename (spec->command);
    }
  replace (&spec->command, g_strconcat ("./", name, NULL));
}

gboolean
helm_staging_complete (HelmJobSpec *spec, const char *folder, GError **error)
{
  if (spec->stage == HELM_CHOICE_NO)
    {
      g_clear_pointer (&spec->stage_in, g_strfreev);
      g_clear_pointer (&spec->stage_out, g_strfreev);
    }
  if (spec->stage_in || spec->stage_out)
    spec->stage = HELM_CHOICE_YES;
  if (!helm_spec_is_staged (spec))
    return TRUE;
  if (!spec->cwd)
    spec->cwd = g_strdup (folder);
  for (char **path = spec->stage_in; path && *path; path++)
    expand_home (path);
  for (char **path = spec->stage_out; path && *path; path++)
    {
      char *inside;

      expand_home (path);
      if (!(inside = helm_path_within (spec->cwd, *path)))
        return helm_fail (error, HELM_ERROR_INVALID,
                          _ ("--stage-out cannot bring back “%s”, which is outside the job’s folder %s"),
                          *path, spec->cwd);
      replace (path, inside);
    }
  localize_program (spec);
  localize_stream (&spec->stdin_path, spec->cwd);
  localize_stream (&spec->stdout_path, spec->cwd);
  localize_stream (&spec->stderr_path, spec->cwd);
  return TRUE;
}

void
helm_staging_inherit (HelmJobSpec *child, const HelmJobSpec *parent, const char *manifest)
{
  if (child->stage != HELM_CHOICE_DEFAULT || !helm_spec_is_staged (parent))
    return;
  child->stage = HELM_CHOICE_YES;
  replace (&child->stage_manifest, g_strdup (manifest));
  if (!child->cwd)
    child->cwd = g_strdup (parent->cwd);
}

static gboolean
is_named_by (const char *pattern, const char *path)
{
  /* As on the host, "*" does not stand for ".profile". */
  return g_str_equal (pattern, ".") ||
         fnmatch (pattern, path, FNM_PATHNAME | FNM_PERIOD | FNM_LEADING_DIR) == 0 ||
         (g_str_has_prefix (path, pattern) && strchr ("/", path[strlen (pattern)]));
}

/* What they stand for is the host's to say. */
static char *
blur_variables (const char *path)
{
  static const char *const names[] = { "$USER",     "$JOB_ID",  "$JOB_NAME",
                                       "$HOSTNAME", "$TASK_ID", "$SGE_TASK_ID" };
  GString *pattern = g_string_new (path);

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    g_string_replace (pattern, names[i], "*", 0);
  return g_string_free (pattern, FALSE);
}

/* @list is that of -o or -e. */
static gboolean
is_stream_of (const char *list, const char *path)
{

  g_auto (GStrv) items =
      g_strsplit (helm_or_empty (list), strchr (helm_or_empty (list), ':') ? "," : "\n", -1);

  for (char **item = items; *item; item++)
    for (const char *name = *item; name; name = strchr (name, ':') ? strchr (name, ':') + 1 : NULL)
      {
        g_autofree char *inside = helm_path_within ("/", name);
        g_autofree char *pattern = inside ? blur_variables (inside) : NULL;

        if (pattern && (g_str_equal (inside, path) || fnmatch (pattern, path, FNM_PATHNAME) == 0))
          return TRUE;
      }
  return FALSE;
}

gboolean
helm_staging_expects (const HelmJobSpec *spec, gint64 id, gint64 task, const char *path, gboolean stream)
{
  if (stream)
    {
      /* qalter may have changed the job's name since its files were opened. */
      g_autofree char *usual = task ? g_strdup_printf ("*.[oe]%ld.%ld", (long) id, (long) task)
                                    : g_strdup_printf ("*.[oe]%ld", (long) id);

      return fnmatch (usual, path, 0) == 0 || is_stream_of (spec->stdout_path, path) ||
             is_stream_of (spec->stderr_path, path);
    }
  for (const char *const *item = helm_strv (spec->stage_out); *item; item++)
    {
      g_autofree char *pattern = helm_staging_expand (*item, id, task);

      if (is_named_by (pattern, path))
        return TRUE;
    }
  return FALSE;
}
