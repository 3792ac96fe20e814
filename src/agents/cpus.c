#include "config.h"

#include "agents/cpus.h"
#include "agents/files.h"
#include "common/text.h"

void
helm_cpus_parse (cpu_set_t *set, const char *text)
{
  CPU_ZERO (set);
  for (char *at = (char *) text; at && g_ascii_isdigit (*at); at += *at ? 1 : 0)
    {
      guint64 first = g_ascii_strtoull (at, &at, 10);
      guint64 last = *at == '-' ? g_ascii_strtoull (at + 1, &at, 10) : first;

      for (guint64 cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
        CPU_SET (cpu, set);
    }
}

void
helm_topology_init (HelmTopology *self, const char *sys_root, const cpu_set_t *allowed)
{
  g_autoptr (GHashTable) sockets = g_hash_table_new (NULL, NULL);
  cpu_set_t left = *allowed;

  self->cores = g_array_new (FALSE, FALSE, sizeof (cpu_set_t));
  self->core_sockets = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET (cpu, &left))
      {
        g_autofree char *folder = g_strdup_printf ("%s/devices/system/cpu/cpu%d/topology", sys_root, cpu);
        g_autofree char *siblings = helm_read_in (folder, "thread_siblings_list");
        g_autofree char *package = helm_read_in (folder, "physical_package_id");
        gint64 socket = g_ascii_strtoll (helm_or_empty (package), NULL, 10);
        cpu_set_t core;

        helm_cpus_parse (&core, siblings);
        CPU_SET (cpu, &core);
        CPU_AND (&core, &core, &left);
        CPU_XOR (&left, &left, &core);
        g_array_append_val (self->cores, core);
        g_array_append_val (self->core_sockets, socket);
        g_hash_table_add (sockets, GINT_TO_POINTER (socket));
      }
  self->n_sockets = g_hash_table_size (sockets);
}

void
helm_topology_clear (HelmTopology *self)
{
  g_clear_pointer (&self->cores, g_array_unref);
  g_clear_pointer (&self->core_sockets, g_array_unref);
}

/* The index of "SOCKET,CORE", or the number of cores if there is no such core. */
static guint
find_core (const HelmTopology *self, const char *place)
{
  char *rest;
  gint64 socket = g_ascii_strtoll (place, &rest, 10);
  gint64 rank = *rest == ',' ? g_ascii_strtoll (rest + 1, NULL, 10) : 0;
  guint i = 0;

  while (i < self->cores->len && (g_array_index (self->core_sockets, gint64, i) != socket || rank-- > 0))
    i++;
  return i;
}

static gboolean
take_core (const HelmTopology *self, guint64 index, cpu_set_t *unavailable)
{
  const cpu_set_t *core;
  cpu_set_t overlap;

  if (index >= self->cores->len)
    return FALSE;
  core = &g_array_index (self->cores, cpu_set_t, index);
  CPU_AND (&overlap, core, unavailable);
  if (CPU_COUNT (&overlap) > 0)
    return FALSE;
  CPU_OR (unavailable, unavailable, core);
  return TRUE;
}

/* Returns how many more cores are wanted than were free where "linear:N[:PLACE]", "striding:N:STEP[:PLACE]"
 * or "explicit:PLACE:PLACE..." puts them. */
static gint64
take_named_cores (const HelmTopology *self, GStrv parts, gint64 slots, cpu_set_t *unavailable)
{
  guint n_parts = g_strv_length (parts);
  guint place_part = g_str_equal (parts[0], "striding") ? 3 : 2;
  gint64 wanted, missing = 0;
  guint64 first, step;

  if (g_str_equal (parts[0], "explicit"))
    {
      for (guint i = 1; i < n_parts; i++)
        missing += take_core (self, find_core (self, parts[i]), unavailable) ? 0 : 1;
      return missing;
    }
  wanted = n_parts > 1 && g_ascii_isdigit (*parts[1]) ? g_ascii_strtoll (parts[1], NULL, 10) : slots;
  step = place_part == 3 && n_parts > 2 ? g_ascii_strtoull (parts[2], NULL, 10) : 1;
  first = n_parts > place_part ? find_core (self, parts[place_part]) : 0;
  missing = wanted;
  for (guint i = 0; i < wanted && i < self->cores->len; i++)
    missing -= take_core (self, first + i * step, unavailable) ? 1 : 0;
  return missing;
}

char *
helm_topology_bind (const HelmTopology *self, const char *binding, gint64 slots, const cpu_set_t *taken)
{
  g_auto (GStrv) parts = g_strsplit (binding, ":", -1);
  g_autoptr (GString) text = g_string_new (NULL);
  cpu_set_t unavailable = *taken;
  gint64 missing = parts[0] ? take_named_cores (self, parts, slots, &unavailable) : 0;

  for (guint i = 0; missing > 0 && i < self->cores->len; i++)
    missing -= take_core (self, i, &unavailable) ? 1 : 0;
  for (int cpu = 0; missing == 0 && cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET (cpu, &unavailable) && !CPU_ISSET (cpu, taken))
      g_string_append_printf (text, "%s%d", text->len ? " " : "", cpu);
  return text->len ? g_strdup (text->str) : NULL;
}
