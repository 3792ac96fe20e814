#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/job.h"
#include "common/machine-file.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

#define NOT_GIVEN (-1)

typedef struct
{
  char *address;
  gint64 slots;
  gboolean counted; /* its slots are given, or it is on several lines */
  guint last_line;
} Machine;

typedef struct
{
  GPtrArray *machines;
  GHashTable *by_name; /* in lower case */
  guint line;
  guint n_mentions;
} Reader;

/* A host, or a range of them, with the words that follow it. */
typedef struct
{
  const char *pattern;
  const char *user;
  gint64 slots;
  gint64 max_slots;
} Mention;

static void
machine_free (gpointer data)
{
  Machine *machine = data;

  g_free (machine->address);
  g_free (machine);
}

static gboolean
count_host (Reader *self, const char *address, gint64 slots, GError **error)
{
  g_autofree char *name = g_ascii_strdown (helm_address_get_host (address), -1);
  Machine *machine = g_hash_table_lookup (self->by_name, name);

  if (++self->n_mentions > HELM_MAX_SLOTS || (!machine && self->machines->len == HELM_MAX_HOSTS))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The list names more than %d hosts or %d slots"),
                      HELM_MAX_HOSTS, HELM_MAX_SLOTS);
  if (!machine)
    {
      machine = g_new0 (Machine, 1);
      machine->address = g_strdup (address);
      g_ptr_array_add (self->machines, machine);
      g_hash_table_insert (self->by_name, g_steal_pointer (&name), machine);
    }
  else if (g_ascii_strcasecmp (machine->address, address) != 0)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” and “%s” are one host with two users"),
                      machine->address, address);
  else if (machine->last_line == self->line && slots == NOT_GIVEN)
    return TRUE;

  machine->counted = slots != NOT_GIVEN || machine->last_line > 0;
  machine->last_line = self->line;
  machine->slots += slots == NOT_GIVEN ? 1 : slots;
  return machine->slots <= HELM_MAX_SLOTS ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("%s has more than %d slots"), address, HELM_MAX_SLOTS);
}

static gboolean
count_mention (Reader *self, const Mention *mention, GError **error)
{
  g_autofree char *pattern = NULL;
  g_auto (GStrv) addresses = NULL;

  if (!mention->pattern)
    return TRUE;
  pattern = mention->user ? g_strconcat (mention->user, "@", helm_address_get_host (mention->pattern), NULL)
                          : g_strdup (mention->pattern);
  addresses = helm_expand_hosts (pattern, error);
  for (char **address = addresses; address && *address; address++)
    if (!count_host (self, *address, mention->slots == NOT_GIVEN ? mention->max_slots : mention->slots,
                     error))
      return FALSE;
  return addresses != NULL;
}

static gboolean
parse_slots (const char *text, gint64 *slots, GError **error)
{
  if (*slots != NOT_GIVEN)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The slots are given twice"));
  return helm_parse_int (text, 0, HELM_MAX_SLOTS, slots) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not a number of slots"), text);
}

static gboolean
is_one_of (const char *word, const char *list)
{
  g_auto (GStrv) words = helm_split_list (list);

  return g_strv_contains (helm_strv (words), word);
}

static gboolean
read_setting (Mention *mention, const char *word, GError **error)
{
  g_autofree char *typed = NULL;
  const char *value = helm_pair_split (word, &typed);
  g_autofree char *key = g_strdelimit (g_ascii_strdown (typed, -1), "-", '_');

  if (is_one_of (key, "slots cpu count"))
    return parse_slots (value, &mention->slots, error);
  if (g_str_equal (key, "max_slots"))
    return parse_slots (value, &mention->max_slots, error);
  if (is_one_of (key, "user username user_name"))
    mention->user = value;
  else if (g_str_equal (key, "port"))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A port belongs in the SSH config, not in “%s”"), word);
  else if (!is_one_of (key, "ifhn binding boards sockets cores_per_socket"))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not known: write slots=N"), word);
  return TRUE;
}

/* An IPv6 address has more colons than one. */
static gboolean
read_host (Mention *mention, char *word, GError **error)
{
  char *colon = strchr (word, ':');

  *mention = (Mention){ word, NULL, NOT_GIVEN, NOT_GIVEN };
  if (!colon || colon != strrchr (word, ':'))
    return TRUE;
  *colon = '\0';
  return !colon[1] || parse_slots (colon + 1, &mention->slots, error);
}

/* "4", and also "-4" and "4.0", which are better refused than looked up. An IPv4 address is no number. */
static gboolean
looks_like_number (const char *word)
{
  double number;

  return word[strspn (word, "+-.0123456789")] == '\0' && helm_parse_number (word, &number);
}

/* Open MPI allows blanks around "=". */
static void
close_up_settings (char *line)
{
  char *end = line;

  for (const char *at = line; *at; at++)
    {
      while (*at == '=' && end > line && g_ascii_isspace (end[-1]))
        end--;
      if (!g_ascii_isspace (*at) || end == line || end[-1] != '=')
        *end++ = *at;
    }
  *end = '\0';
}

static gboolean
read_line (Reader *self, char *line, GError **error)
{
  g_auto (GStrv) words = NULL;
  Mention mention = { 0 };
  gboolean fine = TRUE;

  line[strcspn (line, "#")] = '\0';
  close_up_settings (line);
  words = helm_split_list (line);
  for (char **word = words; fine && *word; word++)
    if (!strchr (*word, '=') && !looks_like_number (*word))
      fine = count_mention (self, &mention, error) && read_host (&mention, *word, error);
    else if (!mention.pattern)
      fine = helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” comes before any host name"), *word);
    else if (strchr (*word, '='))
      fine = read_setting (&mention, *word, error);
    else
      {
        fine = parse_slots (*word, &mention.slots, error);
        /* A PE_HOSTFILE goes on with QUEUE@HOST and the binding. */
        if (word[1] && strchr (word[1], '@') &&
            g_ascii_strcasecmp (helm_address_get_host (word[1]), mention.pattern) == 0)
          break;
      }
  return fine && count_mention (self, &mention, error);
}

static HelmMachines *
collect (const GPtrArray *machines)
{
  HelmMachines *self = g_new (HelmMachines, 1);
  GVariantBuilder slots;

  g_variant_builder_init (&slots, G_VARIANT_TYPE ("a{sx}"));
  self->addresses = g_new0 (char *, machines->len + 1);
  for (guint i = 0; i < machines->len; i++)
    {
      const Machine *machine = machines->pdata[i];

      self->addresses[i] = g_strdup (machine->address);
      if (machine->counted)
        g_variant_builder_add (&slots, "{sx}", helm_address_get_host (machine->address), machine->slots);
    }
  self->slots = g_variant_ref_sink (g_variant_builder_end (&slots));
  return self;
}

static gboolean
read_text (Reader *self, const char *text, gsize length, GError **error)
{
  g_autofree char *valid = NULL;

  if (length > HELM_MAX_MACHINE_FILE_BYTES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The list of hosts is larger than %d MiB"),
                      HELM_MAX_MACHINE_FILE_BYTES >> 20);
  if (memchr (text, '\0', length))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The list of hosts is not plain text: save it as UTF-8"));

  valid = g_utf8_make_valid (text, length);
  for (char *line = valid + (g_str_has_prefix (valid, "\uFEFF") ? strlen ("\uFEFF") : 0), *next; *line;
       line = next)
    {
      char *end = line + strcspn (line, "\r\n");

      next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end ? 1 : 0);
      *end = '\0';
      self->line++;
      if (!read_line (self, line, error))
        {
          if (self->line > 1 || *next)
            g_prefix_error (error, _ ("Line %u: "), self->line);
          return FALSE;
        }
    }
  return self->machines->len > 0 || helm_fail (error, HELM_ERROR_INVALID, _ ("No host is named"));
}

HelmMachines *
helm_machines_parse (const char *text, gssize length, GError **error)
{
  g_autoptr (GPtrArray) machines = g_ptr_array_new_with_free_func (machine_free);
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reader reader = { machines, by_name };

  return read_text (&reader, text, length < 0 ? strlen (text) : (gsize) length, error) ? collect (machines)
                                                                                       : NULL;
}

HelmMachines *
helm_machines_load (const char *path, GError **error)
{
  g_autofree char *text = g_malloc (HELM_MAX_MACHINE_FILE_BYTES + 1);
  g_autofree char *name = g_filename_display_name (path);
  FILE *file = fopen (path, "re");
  gsize length = file ? fread (text, 1, HELM_MAX_MACHINE_FILE_BYTES + 1, file) : 0;
  HelmMachines *self = NULL;

  if (!file || ferror (file))
    helm_fail_errno (error, _ ("Cannot read %s"), name);
  else if (!(self = helm_machines_parse (text, length, error)))
    g_prefix_error (error, "%s: ", name);
  if (file)
    fclose (file);
  return self;
}

void
helm_machines_free (HelmMachines *self)
{
  g_strfreev (self->addresses);
  g_variant_unref (self->slots);
  g_free (self);
}
