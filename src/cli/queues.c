#include "config.h"

#include "cli/queues.h"
#include "common/calendar.h"

gboolean
helm_queue_filter_is_set (const HelmQueueFilter *filter)
{
  return filter->queues || filter->resources || filter->pes || filter->states;
}

GVariant *
helm_queue_filter_pack (const HelmQueueFilter *filter)
{
  g_autoptr (HelmJobSpec) spec = helm_job_spec_new ();

  if (!helm_queue_filter_is_set (filter))
    return NULL;
  spec->queues = helm_split_list (filter->queues);
  spec->resources = helm_split_list (filter->resources);
  if (filter->pes && !strchr (filter->pes, ','))
    spec->pe = g_strdup (filter->pes);
  return helm_job_spec_pack (spec);
}

static void
instance_free (gpointer data)
{
  HelmInstance *instance = data;

  g_ptr_array_unref (instance->jobs);
  g_free (instance->name);
  g_free (instance);
}

static HelmInstance *
instance_new (const HelmQueueRow *row)
{
  HelmInstance *instance = g_new0 (HelmInstance, 1);

  instance->row = row;
  instance->name = g_strconcat (row->queue, "@", row->host, NULL);
  instance->jobs = g_ptr_array_new ();
  g_snprintf (instance->states, sizeof instance->states, "%s%s%s%s%s%s%s",
              row->load_alarm || row->unreachable ? "a" : "", row->suspend_alarm || row->reclaimed ? "A" : "",
              row->calendar_state == HELM_CALENDAR_SUSPENDED ? "C" : "",
              row->calendar_state == HELM_CALENDAR_OFF ? "D" : "", row->disabled ? "d" : "",
              row->suspended ? "s" : "", row->unreachable ? "u" : "");
  return instance;
}

static int
compare_instances (gconstpointer a, gconstpointer b)
{
  const HelmInstance *one = *(HelmInstance *const *) a;
  const HelmInstance *other = *(HelmInstance *const *) b;

  if (one->row->seq_no != other->row->seq_no)
    return one->row->seq_no < other->row->seq_no ? -1 : 1;
  return helm_compare_names (one->name, other->name);
}

static gboolean
add_matches (HelmQueues *self, const HelmQueueFilter *filter, GError **error)
{
  g_autoptr (GVariant) reply =
      helm_cli_try ("queue-list", helm_dict_new ("filter", helm_queue_filter_pack (filter), NULL), error);
  HelmTable *table;

  if (!reply)
    return FALSE;
  table = helm_cli_table (reply, "queues", helm_queue_row_type ());
  g_ptr_array_add (self->tables, table);
  for (gsize i = 0; i < table->n_rows; i++)
    {
      HelmInstance *instance = instance_new (helm_table_row (table, HelmQueueRow, i));

      if (!*instance->row->host || g_hash_table_contains (self->by_name, instance->name) ||
          (filter->states && !strpbrk (instance->states, filter->states)))
        instance_free (instance);
      else
        {
          g_hash_table_insert (self->by_name, instance->name, instance);
          g_ptr_array_add (self->instances, instance);
        }
    }
  return TRUE;
}

HelmQueues *
helm_queues_try_new (const HelmQueueFilter *filter, GError **error)
{
  g_autoptr (HelmQueues) self = g_new0 (HelmQueues, 1);
  g_auto (GStrv) pes = helm_split_list (filter->pes);
  HelmQueueFilter with_one_pe = *filter;
  char **pe = pes;

  if (filter->states && filter->states[strspn (filter->states, "acdosuACDES,")])
    helm_cli_die ("invalid argument \"%s\" for -qs: use the letters of acdosuACDES", filter->states);
  self->instances = g_ptr_array_new_with_free_func (instance_free);
  self->by_name = g_hash_table_new (g_str_hash, g_str_equal);
  self->tables = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_table_free);
  do
    {
      with_one_pe.pes = *pe;
      if (!add_matches (self, &with_one_pe, error))
        return NULL;
    }
  while (*pe && *++pe);
  g_ptr_array_sort (self->instances, compare_instances);
  return g_steal_pointer (&self);
}

HelmQueues *
helm_queues_new (const HelmQueueFilter *filter)
{
  g_autoptr (GError) error = NULL;
  HelmQueues *self = helm_queues_try_new (filter, &error);

  if (!self)
    helm_cli_fail (error);
  return self;
}

void
helm_queues_free (HelmQueues *self)
{
  g_hash_table_unref (self->by_name);
  g_ptr_array_unref (self->instances);
  g_ptr_array_unref (self->tables);
  g_free (self);
}

gboolean
helm_queues_place_job (HelmQueues *self, const HelmJobRow *job)
{
  g_auto (GStrv) shares = helm_split_list (job->allotment);
  gboolean placed = FALSE;

  for (char **share = shares; *share; share++)
    {
      g_autofree char *name = NULL;
      HelmInstance *instance;

      helm_pair_split (*share, &name);
      if ((instance = g_hash_table_lookup (self->by_name, name)))
        {
          g_ptr_array_add (instance->jobs, (gpointer) job);
          placed = TRUE;
        }
    }
  return placed;
}

gint64
helm_job_slots_in (const HelmJobRow *job, const char *instance)
{
  g_auto (GStrv) shares = helm_split_list (job->allotment);

  return g_ascii_strtoll (helm_or_empty (helm_pairs_get (shares, instance)), NULL, 10);
}

gboolean
helm_job_is_led_from (const HelmJobRow *job, const char *instance)
{
  return g_str_has_prefix (job->allotment, instance) && job->allotment[strlen (instance)] == '=';
}

char *
helm_instance_show_slots (const HelmInstance *instance)
{
  const HelmQueueRow *row = instance->row;

  return g_strdup_printf ("0/%d/%d", (int) row->slots_used, (int) row->slots);
}
