/* -sc, -mc and -Mc: the resources as one table. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/qconf/qconf.h"
#include "common/catalog.h"
#include "common/quantity.h"

enum
{
  COLUMN_NAME,
  COLUMN_SHORTCUT,
  COLUMN_TYPE,
  COLUMN_RELOP,
  COLUMN_REQUESTABLE,
  COLUMN_CONSUMABLE,
  COLUMN_DEFAULT,
  COLUMN_URGENCY,
  N_COLUMNS,
};

/* Those between the first and the last are settings. */
static const char *const titles[N_COLUMNS] = { "#name",       "shortcut",   "type",    "relop",
                                               "requestable", "consumable", "default", "urgency" };
static const int least_widths[N_COLUMNS] = { 19, 10, 9, 5, 11, 10, 8, 8 };

static gboolean
is_text_type (const char *type)
{
  return g_str_has_suffix (type, "STRING") || g_str_equal (type, "HOST");
}

static const char *
describe_cell (GVariant *resource, int column)
{
  const char *name = helm_dict_get_text (resource, "name");
  const char *type = helm_objects_get_setting (resource, "type");
  const char *value = helm_objects_get_setting (resource, titles[column]);

  if (*value)
    return value;
  if (column == COLUMN_URGENCY)
    return "0";
  if (column != COLUMN_DEFAULT)
    return name;
  if (is_text_type (type))
    return "NONE";
  return g_str_equal (type, "TIME") ? "0:0:0" : "0";
}

static char *
format_table (void)
{
  g_autoptr (GPtrArray) resources = helm_objects_list (HELM_NOUN_RESOURCE, NULL);
  GString *text = g_string_new (NULL);
  int widths[N_COLUMNS];
  gsize line_width;

  for (int column = 0; column < N_COLUMNS; column++)
    {
      widths[column] = least_widths[column];
      for (guint i = 0; i < resources->len; i++)
        widths[column] = MAX (widths[column], (int) strlen (describe_cell (resources->pdata[i], column)));
      g_string_append_printf (text, "%s%-*s", column > 0 ? " " : "", widths[column], titles[column]);
    }
  line_width = text->len;
  g_string_append (text, "\n#");
  while (--line_width > 0)
    g_string_append_c (text, '-');
  g_string_append_c (text, '\n');

  for (guint i = 0; i < resources->len; i++)
    for (int column = 0; column < N_COLUMNS; column++)
      {
        g_autofree char *cell = helm_printable (describe_cell (resources->pdata[i], column));

        if (column == COLUMN_URGENCY)
          g_string_append_printf (text, "%s\n", cell);
        else
          g_string_append_printf (text, "%-*s ", widths[column], cell);
      }
  g_string_append (text, "# >#< starts a comment but comments are not saved across edits --------\n");
  return g_string_free (text, FALSE);
}

gboolean
helm_qconf_show_complexes (const HelmQconfCall *call)
{
  g_autofree char *text = format_table ();

  fputs (text, stdout);
  return TRUE;
}

typedef struct
{
  GPtrArray *existing; /* of GVariant */
  GPtrArray *wanted;   /* of HelmObject */
  GHashTable *named;   /* every name in the file */
  GPtrArray *losses;
  gboolean changed;
} Load;

/* complex(5) lets YES, NO, FORCED and JOB be cut to a letter. */
static const char *
spell_out (const HelmSetting *setting, const char *word)
{
  static const char *const words[] = { "YES", "NO", "FORCED", "JOB", "HOST" };
  gboolean flag;

  if (!strstr (helm_or_empty (setting->choices), "YES"))
    return word;
  if (helm_parse_bool (word, &flag))
    return flag ? "YES" : "NO";
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (!word[1] && g_ascii_toupper (*word) == *words[i])
      return words[i];
  return word;
}

static gboolean
means_nothing (int column, const char *cell, const char *name)
{
  double amount;

  if (column == COLUMN_SHORTCUT)
    return g_str_equal (cell, name);
  return column == COLUMN_DEFAULT && (helm_parse_time (cell, &amount) || helm_parse_memory (cell, &amount)) &&
         amount == 0;
}

static gboolean
read_line (Load *load, char *line)
{
  g_auto (GStrv) cells = NULL;
  g_autoptr (HelmObject) resource = NULL;
  g_autoptr (GError) error = NULL;

  line[strcspn (line, "#")] = '\0';
  cells = helm_split_list (line);
  if (g_strv_length (cells) < COLUMN_URGENCY)
    return helm_qconf_complain ("error: \"%s\" lacks some of the columns of \"qconf -sc\"", line);
  if (!g_hash_table_add (load->named, g_strdup (cells[COLUMN_NAME])))
    return helm_qconf_complain ("error: complex \"%s\" appears more than once", cells[COLUMN_NAME]);
  if (g_ascii_strcasecmp (cells[COLUMN_RELOP], "EXCL") == 0 ||
      g_ascii_strcasecmp (cells[COLUMN_TYPE], "RSMAP") == 0)
    {
      g_ptr_array_add (load->losses, g_strdup_printf ("%s (EXCL and RSMAP are not supported)", cells[0]));
      return TRUE;
    }

  resource = helm_object_new (HELM_NOUN_RESOURCE, cells[COLUMN_NAME]);
  for (int column = COLUMN_SHORTCUT; column < COLUMN_URGENCY; column++)
    {
      const HelmSetting *setting = helm_setting_find (HELM_NOUN_RESOURCE, titles[column], NULL);

      if (!means_nothing (column, cells[column], resource->name) &&
          !helm_object_set (resource, setting->name, spell_out (setting, cells[column]), &error))
        return helm_qconf_complain ("error: complex \"%s\": %s", resource->name, error->message);
    }
  if (cells[COLUMN_URGENCY] && g_ascii_strtod (cells[COLUMN_URGENCY], NULL) != 0)
    g_ptr_array_add (load->losses, g_strdup_printf ("%s urgency %s (jobs are ordered by priority and user)",
                                                    resource->name, cells[COLUMN_URGENCY]));
  g_ptr_array_add (load->wanted, g_steal_pointer (&resource));
  return TRUE;
}

/* The resource that has @word as its name, or also as its shortcut. */
static GVariant *
find_existing (const Load *load, const char *word, gboolean or_shortcut)
{
  for (guint i = 0; i < load->existing->len; i++)
    {
      GVariant *resource = load->existing->pdata[i];

      if (g_str_equal (word, helm_dict_get_text (resource, "name")) ||
          (or_shortcut && g_str_equal (word, helm_objects_get_setting (resource, "shortcut"))))
        return resource;
    }
  return NULL;
}

static gboolean
is_builtin (GVariant *resource)
{
  return resource && helm_dict_get_bool (resource, "builtin");
}

/* The scheduler relies on what a built-in resource is, so only its use by jobs may change. */
static const char *
why_fixed (const Load *load, GVariant *old, int column, const char *value)
{
  if (is_builtin (old) && column != COLUMN_REQUESTABLE && column != COLUMN_DEFAULT)
    return "the complex is built in";
  if (column == COLUMN_SHORTCUT && *value && is_builtin (find_existing (load, value, TRUE)))
    return "a built-in complex has that name";
  return NULL;
}

static gboolean
is_unchanged (GVariant *old, int column, const char *value)
{
  const char *old_value = helm_objects_get_setting (old, titles[column]);

  return g_str_equal (value, old_value) ||
         (!*value && means_nothing (column, old_value, helm_dict_get_text (old, "name")));
}

/* Whether a site uses a built-in name or shortcut for something else, such as "mem" for a size. */
static gboolean
is_namesake (const Load *load, const HelmObject *resource, GVariant *old)
{
  const char *type = helm_object_get (resource, "type");
  const char *old_type = old ? helm_objects_get_setting (old, "type") : NULL;

  if (!old)
    return is_builtin (find_existing (load, resource->name, TRUE));
  return is_builtin (old) && !g_str_equal (type, old_type) &&
         !(is_text_type (type) && is_text_type (old_type));
}

static gboolean
store (Load *load, const HelmObject *resource)
{
  GVariant *old = find_existing (load, resource->name, FALSE);
  g_autoptr (GVariant) settings = NULL;
  g_autoptr (GError) error = NULL;
  GVariantBuilder builder;

  if (is_namesake (load, resource, old))
    {
      g_ptr_array_add (load->losses,
                       g_strdup_printf ("%s (a built-in complex has that name)", resource->name));
      return TRUE;
    }
  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a{ss}"));
  for (int column = COLUMN_SHORTCUT; column < COLUMN_URGENCY; column++)
    {
      const char *value = helm_object_get (resource, titles[column]);
      const char *why = why_fixed (load, old, column, value);

      if (old && is_unchanged (old, column, value))
        continue;
      if (why && *value)
        g_ptr_array_add (load->losses,
                         g_strdup_printf ("%s %s %s (%s)", resource->name, titles[column], value, why));
      else if (!why)
        g_variant_builder_add (&builder, "{ss}", titles[column], value);
    }
  settings = g_variant_ref_sink (g_variant_builder_end (&builder));
  if (g_variant_n_children (settings) == 0)
    return TRUE;

  if (!helm_objects_change (old ? "object-set" : "object-add", HELM_NOUN_RESOURCE, resource->name, settings,
                            &error))
    return helm_qconf_complain ("error: complex \"%s\": %s", resource->name, error->message);
  helm_qconf_announce (stderr, old ? "modified" : "added", resource->name, old ? "in" : "to",
                       "complex entry");
  return load->changed = TRUE;
}

static gboolean
remove_unless_named (Load *load, GVariant *resource)
{
  const char *name = helm_dict_get_text (resource, "name");
  g_autoptr (GError) error = NULL;

  if (is_builtin (resource) || g_hash_table_contains (load->named, name))
    return TRUE;
  if (!helm_objects_change ("object-remove", HELM_NOUN_RESOURCE, name, NULL, &error))
    return helm_qconf_complain ("denied: complex \"%s\": %s", name, error->message);
  helm_qconf_announce (stderr, "removed", name, "from", "complex");
  return load->changed = TRUE;
}

/* The file is the whole list, and nothing changes unless all of it can be read. */
static gboolean
load_file (const char *path, gconstpointer data)
{
  g_auto (GStrv) lines = helm_qconf_read_lines (path);
  g_autoptr (GPtrArray) existing = NULL;
  g_autoptr (GPtrArray) wanted = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_object_free);
  g_autoptr (GHashTable) named = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) losses = g_ptr_array_new_with_free_func (g_free);
  Load load = { NULL, wanted, named, losses };
  gboolean ok = lines && lines[0];

  for (char **line = lines; ok && *line; line++)
    ok = read_line (&load, *line);
  if (!ok)
    return helm_qconf_complain ("Complex attribute file \"%s\" is not correct", path);

  load.existing = existing = helm_objects_list (HELM_NOUN_RESOURCE, NULL);
  for (guint i = 0; i < existing->len; i++)
    ok &= remove_unless_named (&load, existing->pdata[i]);
  for (guint i = 0; i < wanted->len; i++)
    ok &= store (&load, wanted->pdata[i]);
  helm_qconf_print_losses (losses);
  if (ok && !load.changed)
    helm_qconf_complain ("Complex attribute configuration has not been changed");
  return ok;
}

gboolean
helm_qconf_load_complexes (const HelmQconfCall *call)
{
  return load_file (call->args[0], NULL);
}

gboolean
helm_qconf_edit_complexes (const HelmQconfCall *call)
{
  g_autofree char *text = format_table ();

  return helm_qconf_run_editor (text, load_file, NULL);
}
