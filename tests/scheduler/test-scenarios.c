/* Plays scenarios.txt. A line "[name]" starts a new grid; each other line is a command, and what it must
 * answer follows " => ". A command without that must answer nothing. */
#include "rig.h"

#include "common/text.h"

typedef char *(*Command) (Rig *rig, const char *subject, const char *words);

static gint64
to_number (const char *text)
{
  return g_ascii_strtoll (text, NULL, 10);
}

static void
append_word (GString *text, const char *word)
{
  g_string_append_printf (text, "%s%s", text->len > 0 ? " " : "", word);
}

static char *
add_hosts (Rig *rig, const char *count, const char *settings)
{
  for (int i = 1; i <= to_number (count); i++)
    {
      g_autofree char *name = g_strdup_printf ("node%d", i);

      rig_add_host (rig, name, settings);
    }
  return NULL;
}

static char *
set (Rig *rig, const char *noun_name, const char *words)
{
  g_auto (GStrv) parts = g_strsplit (words, " ", 2);
  g_autoptr (GError) error = NULL;
  HelmNoun noun;

  g_assert_true (helm_noun_parse (noun_name, &noun));
  return rig_set (rig, noun, parts[0], helm_or_empty (parts[1]), &error) ? NULL : g_strdup (error->message);
}

static char *
remove_object (Rig *rig, const char *noun_name, const char *name)
{
  g_autoptr (GError) error = NULL;
  HelmNoun noun;

  g_assert_true (helm_noun_parse (noun_name, &noun));
  if (!helm_scheduler_check_removal (rig->scheduler, helm_catalog_find (rig->catalog, noun, name), &error))
    return g_strdup (error->message);
  helm_catalog_remove (rig->catalog, noun, name);
  helm_scheduler_reconfigure (rig->scheduler);
  return NULL;
}

static char *
set_facts (Rig *rig, const char *host, const char *words)
{
  rig_set_facts (rig->scheduler, host, words);
  return NULL;
}

static char *
sample (Rig *rig, const char *host, const char *words)
{
  return rig_sample (rig->scheduler, host, words, rig->now_ms) ? g_strdup ("pass") : NULL;
}

static char *
submit (Rig *rig, const char *count, const char *words)
{
  g_autoptr (GError) error = NULL;

  for (int i = 0; i < to_number (count); i++)
    if (!rig_submit (rig, words, &error))
      return g_strdup (error->message);
  return NULL;
}

static char *
run (Rig *rig, const char *subject, const char *words)
{
  GString *text = g_string_new (NULL);
  guint first = rig->running->len;

  rig_run (rig);
  for (guint i = first; i < rig->running->len; i++)
    {
      g_autofree char *placement = rig_describe (rig->running->pdata[i]);

      append_word (text, placement);
    }
  return g_string_free (text, FALSE);
}

static guint
find_running (const Rig *rig, const char *id)
{
  for (guint i = 0; i < rig->running->len; i++)
    if (((const HelmPlacement *) rig->running->pdata[i])->job_id == to_number (id))
      return i;
  g_assert_not_reached ();
}

static char *
end (Rig *rig, const char *id, const char *words)
{
  rig_end (rig, find_running (rig, id));
  return run (rig, NULL, NULL);
}

static char *
withdraw (Rig *rig, const char *id, const char *words)
{
  helm_scheduler_withdraw (rig->scheduler, to_number (id));
  return run (rig, NULL, NULL);
}

static char *
pass_time (Rig *rig, const char *seconds, const char *words)
{
  rig->now_ms += to_number (seconds) * 1000;
  return run (rig, NULL, NULL);
}

static char *
get_wake (Rig *rig, const char *subject, const char *words)
{
  return rig->wake_ms ? g_strdup_printf ("%.0f s", (double) (rig->wake_ms - rig->now_ms) / 1000) : NULL;
}

static char *
why (Rig *rig, const char *id, const char *words)
{
  return helm_scheduler_explain (rig->scheduler, &rig_get_job (rig, to_number (id))->candidate, rig->now_ms);
}

static char *
never (Rig *rig, const char *id, const char *words)
{
  return helm_scheduler_explain_never (rig->scheduler, &rig_get_job (rig, to_number (id))->candidate);
}

static char *
show_spec (Rig *rig, const char *id, const char *words)
{
  const HelmJobSpec *spec = rig_get_job (rig, to_number (id))->spec;
  g_autofree char *resources = g_strjoinv (",", (GStrv) helm_strv (spec->resources));

  return spec->pe ? g_strdup_printf ("%s -pe %s %d", resources, spec->pe, (int) spec->slots_min)
                  : g_strdup (resources);
}

static char *
show_share (Rig *rig, const char *id, const char *words)
{
  const HelmShare *share = ((HelmPlacement *) rig->running->pdata[find_running (rig, id)])->shares->pdata[0];
  g_autofree char *limits = g_strjoinv (",", (GStrv) helm_strv (share->limits));
  g_autofree char *consumed = g_strjoinv (",", (GStrv) helm_strv (share->consumed));

  return g_strdup_printf ("[%s] [%s] [%s]", limits, consumed,
                          share->hide_gpus ? "hidden" : helm_or_empty (share->gpus));
}

static char *
show_score (Rig *rig, const char *host, const char *words)
{
  HelmLoadRow row = { 0 };

  helm_scheduler_describe_load (rig->scheduler, host, rig->now_ms, &row);
  return g_strdup_printf ("%g", row.score);
}

static char *
show_value (Rig *rig, const char *host, const char *name)
{
  gboolean left = g_str_has_prefix (name, "left ");
  g_autoptr (GVariant) values = g_variant_ref_sink (
      helm_scheduler_pack_values (rig->scheduler, g_str_equal (host, "global") ? NULL : host, left));
  g_autoptr (GVariant) value = g_variant_lookup_value (values, left ? name + strlen ("left ") : name, NULL);

  return value ? g_variant_print (value, FALSE) : NULL;
}

static char *
show_sensor_problem (Rig *rig, const char *host, const char *words)
{
  return g_strdup (helm_scheduler_get_sensor_problem (rig->scheduler, host));
}

static HelmTable *
read_table (HelmTableBuilder *builder, const HelmRecordType *type)
{
  g_autoptr (GVariant) dict =
      g_variant_ref_sink (helm_dict_new ("rows", helm_table_builder_end (builder), NULL));

  return helm_table_new (dict, "rows", type, NULL);
}

static char *
describe_verdicts (HelmTableBuilder *builder)
{
  g_autoptr (HelmTable) table = read_table (builder, helm_verdict_type ());
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < table->n_rows; i++)
    {
      const HelmVerdict *verdict = helm_table_row (table, HelmVerdict, i);
      g_autofree char *word =
          g_strdup_printf ("%s=%d/%g", verdict->host, (int) verdict->slots, verdict->score);

      append_word (text, *verdict->why_not ? verdict->why_not : word);
    }
  return g_string_free (text, FALSE);
}

static char *
preview (Rig *rig, const char *id, const char *words)
{
  HelmTableBuilder *builder = helm_table_builder_new (helm_verdict_type ());

  helm_scheduler_preview (rig->scheduler, &rig_get_job (rig, to_number (id))->candidate, rig->now_ms,
                          builder);
  return describe_verdicts (builder);
}

static char *
rank (Rig *rig, const char *formula, const char *words)
{
  HelmTableBuilder *builder = helm_table_builder_new (helm_verdict_type ());
  g_autoptr (GError) error = NULL;
  gboolean ranked = helm_scheduler_rank (rig->scheduler, formula, rig->now_ms, builder, &error);
  g_autofree char *text = describe_verdicts (builder);

  return g_strdup (ranked ? text : error->message);
}

/* With an id, those that the job's requests select. */
static char *
list_queues (Rig *rig, const char *id, const char *words)
{
  HelmTableBuilder *builder = helm_table_builder_new (helm_queue_row_type ());
  g_autoptr (HelmTable) table = NULL;
  GString *text = g_string_new (NULL);

  helm_scheduler_list_queues (rig->scheduler, *id ? rig_get_job (rig, to_number (id))->spec : NULL, builder);
  table = read_table (builder, helm_queue_row_type ());
  for (gsize i = 0; i < table->n_rows; i++)
    {
      const HelmQueueRow *row = helm_table_row (table, HelmQueueRow, i);
      gboolean flags[] = { row->reserved,    row->disabled,   row->suspended,
                           row->unreachable, row->load_alarm, row->suspend_alarm };

      g_string_append_printf (text, "%s%s@%s=%d/%d", i > 0 ? " " : "", row->queue, row->host,
                              (int) row->slots_used, (int) row->slots);
      for (gsize j = 0; j < G_N_ELEMENTS (flags); j++)
        g_string_append_len (text, &"RdsuaA"[j], flags[j]);
    }
  return g_string_free (text, FALSE);
}

static const struct
{
  const char *name;
  Command command;
} commands[] = {
  { "hosts", add_hosts },  { "set", set },          { "remove", remove_object },
  { "facts", set_facts },  { "sample", sample },    { "submit", submit },
  { "run", run },          { "end", end },          { "withdraw", withdraw },
  { "wait", pass_time },   { "wake", get_wake },    { "why", why },
  { "never", never },      { "spec", show_spec },   { "share", show_share },
  { "score", show_score }, { "value", show_value }, { "sensor", show_sensor_problem },
  { "preview", preview },  { "rank", rank },        { "queues", list_queues },
};

static void
play_line (Rig *rig, const char *line)
{
  g_auto (GStrv) sides = g_strsplit (line, " => ", 2);
  g_auto (GStrv) words = g_strsplit (sides[0], " ", 3);
  g_autofree char *answer = NULL;
  gsize i = 0;

  while (!g_str_equal (commands[i].name, words[0]))
    g_assert_true (++i < G_N_ELEMENTS (commands));
  answer = commands[i].command (rig, helm_or_empty (words[1]), words[1] ? helm_or_empty (words[2]) : "");
  if (!g_str_equal (helm_or_empty (answer), helm_or_empty (sides[1])))
    {
      g_test_message ("“%s” answered “%s”", line, helm_or_empty (answer));
      g_test_fail ();
    }
}

static void
play (gconstpointer data)
{
  g_autoptr (Rig) rig = rig_new ();

  for (char *const *line = data; *line && **line != '['; line++)
    if (**line && **line != '#')
      play_line (rig, *line);
}

int
main (int argc, char **argv)
{
  g_autofree char *file = NULL;
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;

  g_test_init (&argc, &argv, NULL);
  file = g_test_build_filename (G_TEST_DIST, "scenarios.txt", NULL);
  g_assert_true (g_file_get_contents (file, &text, NULL, NULL));
  lines = g_strsplit (text, "\n", -1);
  for (char **line = lines; *line; line++)
    if (**line == '[')
      {
        g_autofree char *path = g_strdup_printf ("/scenarios/%.*s", (int) strlen (*line) - 2, *line + 1);

        g_test_add_data_func (path, line + 1, play);
      }
  return g_test_run ();
}
