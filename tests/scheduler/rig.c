#include "rig.h"

#include "common/quantity.h"
#include "common/text.h"

static void
free_job (gpointer data)
{
  RigJob *job = data;

  helm_job_spec_free (job->spec);
  g_strfreev (job->barred);
  g_free (job);
}

Rig *
rig_new (void)
{
  Rig *self = g_new0 (Rig, 1);

  self->catalog = helm_catalog_new ();
  helm_scheduler_fill_catalog (self->catalog);
  self->scheduler = helm_scheduler_new (self->catalog);
  self->jobs = g_ptr_array_new_with_free_func (free_job);
  self->running = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_placement_free);
  self->now_ms = 1000000;
  return self;
}

void
rig_free (Rig *self)
{
  helm_scheduler_free (self->scheduler);
  g_ptr_array_unref (self->running);
  g_ptr_array_unref (self->jobs);
  helm_catalog_free (self->catalog);
  g_free (self);
}

static GStrv
split_words (const char *text)
{
  GStrv words = NULL;

  return g_shell_parse_argv (text, NULL, &words, NULL) ? words : g_new0 (char *, 1);
}

static void
fill_record (const HelmRecordType *type, gpointer record, char *const *words)
{
  for (guint i = 0; i < type->n_fields; i++)
    {
      const HelmField *field = &type->fields[i];
      const char *text = helm_pairs_get (words, field->name);
      gpointer member = G_STRUCT_MEMBER_P (record, field->offset);
      double number = 0;

      if (text && field->type <= HELM_FIELD_DOUBLE)
        g_assert_true (helm_parse_number (text, &number) || helm_parse_memory (text, &number));
      if (field->type == HELM_FIELD_BOOL)
        *(gboolean *) member = number != 0;
      else if (field->type == HELM_FIELD_INT)
        *(gint64 *) member = (gint64) number;
      else if (field->type == HELM_FIELD_DOUBLE)
        *(double *) member = number;
      else if (field->type == HELM_FIELD_TEXT && !helm_is_empty (text))
        *(char **) member = g_strdup (text);
      else if (field->type == HELM_FIELD_TEXTS && !helm_is_empty (text))
        *(GStrv *) member = g_strsplit (text, ",", -1);
    }
}

gboolean
rig_set (Rig *self, HelmNoun noun, const char *name, const char *settings, GError **error)
{
  const HelmObject *old = helm_catalog_find (self->catalog, noun, name);
  g_autoptr (HelmObject) object = old ? helm_object_copy (old) : helm_object_new (noun, name);
  g_auto (GStrv) words = split_words (settings);

  if (noun == HELM_NOUN_HOST && !old)
    helm_object_set (object, "address", name, NULL);
  for (char **word = words; *word; word++)
    {
      g_autofree char *key = NULL;
      const char *value = helm_pair_split (*word, &key);

      if (!helm_object_set (object, key, value, error))
        return FALSE;
    }
  if (!helm_scheduler_check_object (self->scheduler, object, error))
    return FALSE;
  helm_catalog_put (self->catalog, g_steal_pointer (&object));
  helm_scheduler_reconfigure (self->scheduler);
  return TRUE;
}

void
rig_set_facts (HelmScheduler *scheduler, const char *host, const char *words)
{
  g_autofree char *text =
      g_strconcat ("arch=lx-amd64 num_proc=4 mem_total=16G speed=100 open_mpi=4.1.4 ", words, NULL);
  g_auto (GStrv) pairs = split_words (text);
  g_autoptr (HelmHostFacts) facts = helm_host_facts_new ();

  fill_record (helm_host_facts_type (), facts, pairs);
  helm_scheduler_set_host (scheduler, host, facts, helm_pairs_get (pairs, "trouble"));
}

gboolean
rig_sample (HelmScheduler *scheduler, const char *host, const char *words, gint64 now_ms)
{
  g_auto (GStrv) pairs = split_words (words);
  g_autoptr (HelmSample) sample = helm_sample_new ();

  fill_record (helm_sample_type (), sample, pairs);
  return helm_scheduler_set_sample (scheduler, host, sample, now_ms);
}

void
rig_add_host (Rig *self, const char *host, const char *settings)
{
  g_assert_true (rig_set (self, HELM_NOUN_HOST, host, settings, NULL));
  rig_set_facts (self->scheduler, host, "");
  rig_sample (self->scheduler, host, "", self->now_ms);
}

RigJob *
rig_submit (Rig *self, const char *words, GError **error)
{
  g_autofree char *text = g_strconcat ("user=ana group=staff tasks=1 ", words, NULL);
  g_auto (GStrv) pairs = split_words (text);
  const char *slots = helm_pairs_get (pairs, "slots");
  const char *barred = helm_pairs_get (pairs, "barred");
  RigJob *job = g_new0 (RigJob, 1);

  job->spec = helm_job_spec_new ();
  fill_record (helm_job_spec_type (), job->spec, pairs);
  if (slots)
    job->spec->slots_min = job->spec->slots_max = g_ascii_strtoll (slots, NULL, 10);
  if (!helm_scheduler_check_spec (self->scheduler, job->spec, error))
    {
      free_job (job);
      return NULL;
    }
  job->barred = barred ? g_strsplit (barred, ",", -1) : NULL;
  job->candidate = (HelmCandidate){
    self->jobs->len + 1,
    g_intern_string (helm_pairs_get (pairs, "user")),
    g_intern_string (helm_pairs_get (pairs, "group")),
    job->spec,
    g_ascii_strtoll (helm_pairs_get (pairs, "tasks"), NULL, 10),
    helm_strv (job->barred),
  };
  g_ptr_array_add (self->jobs, job);
  helm_scheduler_offer (self->scheduler, &job->candidate);
  return job;
}

RigJob *
rig_get_job (const Rig *self, gint64 id)
{
  g_assert_true (id >= 1 && id <= self->jobs->len);
  return self->jobs->pdata[id - 1];
}

guint
rig_run (Rig *self)
{
  g_autoptr (GPtrArray) placements = helm_scheduler_run (self->scheduler, self->now_ms, &self->wake_ms);

  for (guint i = 0; i < placements->len; i++)
    {
      HelmPlacement *placement = placements->pdata[i];

      if (--rig_get_job (self, placement->job_id)->candidate.n_ready == 0)
        helm_scheduler_withdraw (self->scheduler, placement->job_id);
      g_ptr_array_add (self->running, placement);
    }
  return placements->len;
}

void
rig_end (Rig *self, guint index)
{
  HelmPlacement *placement = self->running->pdata[index];

  for (guint i = 0; i < placement->shares->len; i++)
    helm_scheduler_release (self->scheduler, placement, i);
  g_assert_null (placement->booking);
  g_ptr_array_remove_index_fast (self->running, index);
}

char *
rig_describe (const HelmPlacement *placement)
{
  GString *text = g_string_new (NULL);

  g_string_printf (text, "%d", (int) placement->job_id);
  for (guint i = 0; i < placement->shares->len; i++)
    {
      const HelmShare *share = placement->shares->pdata[i];

      g_string_append_c (text, i == 0 ? ':' : ',');
      if (!g_str_equal (share->queue, "all.q"))
        g_string_append_printf (text, "%s@", share->queue);
      g_string_append_printf (text, "%s=%d", share->host, (int) share->slots);
    }
  return g_string_free (text, FALSE);
}
