#include "backend/scaling/program.h"
#include "common/text.h"

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

typedef struct
{
  GChecksum *sum;
  GHashTable *names; /* of the variables that the text reads */
} Digest;

static void
add_text (Digest *self, const char *text)
{
  text = helm_or_empty (text);
  g_checksum_update (self->sum, (const guchar *) text, (gssize) strlen (text) + 1);
  while ((text = strchr (text, '$')))
    {
      text += text[1] == '{' ? 2 : 1;
      g_hash_table_add (self->names, g_strndup (text, strspn (text, NAME_CHARACTERS)));
    }
}

static void
add_script (Digest *self, GBytes *script)
{
  gsize size;
  const char *data = g_bytes_get_data (script, &size);
  g_autofree char *text = g_strndup (data, size);

  for (char *rest = text, *line; (line = strsep (&rest, "\n"));)
    if (*line && !g_str_has_prefix (line, "#$"))
      add_text (self, line);
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

/* With -V a job has all of a shell's variables, of which many change from one command to the next. */
static void
add_variables (Digest *self, char *const *env)
{
  g_autoptr (GTree) values = g_tree_new_full (compare_names, NULL, g_free, NULL);

  for (const char *const *pair = helm_strv (env); *pair; pair++)
    {
      g_autofree char *name = NULL;

      helm_pair_split (*pair, &name);
      if (g_hash_table_contains (self->names, name) || g_str_has_suffix (name, "_NUM_THREADS"))
        g_tree_insert (values, g_steal_pointer (&name), (gpointer) *pair);
    }
  for (GTreeNode *node = g_tree_node_first (values); node; node = g_tree_node_next (node))
    add_text (self, g_tree_node_value (node));
}

char *
helm_program_identify (const HelmJobSpec *spec, const char *owner)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Digest self = { sum, names };

  add_text (&self, owner);
  add_text (&self, spec->cwd);
  add_text (&self, spec->stdin_path);
  if (spec->script)
    add_script (&self, spec->script);
  else
    add_text (&self, spec->command);
  add_text (&self, NULL);
  for (const char *const *argument = helm_strv (spec->args); *argument; argument++)
    add_text (&self, *argument);
  add_text (&self, NULL);
  for (const char *const *input = helm_strv (spec->stage_in); *input; input++)
    add_text (&self, *input);
  add_variables (&self, spec->env);
  return g_strndup (g_checksum_get_string (sum), 32);
}
