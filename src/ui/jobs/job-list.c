#include "config.h"

#include "common/quantity.h"
#include "common/text.h"
#include "ui/jobs/job-list.h"

#define STATE(name) (1u << HELM_JOB_##name)
#define REST_PER_PASS 10
#define ROWS_A_STEP 25
#define N_BUILT_ROWS 240 /* a little more than a GtkListView keeps widgets for */

static const struct
{
  const char *name;
  guint states;
  gboolean stalled;
} groups[] = {
  { "all", G_MAXUINT },
  { "waiting", STATE (WAITING) | STATE (HELD) | STATE (ERROR) },
  { "running", STATE (RUNNING) | STATE (SUSPENDED) | STATE (LOST) },
  { "finished", STATE (DONE) | STATE (FAILED) | STATE (DELETED) },
  { "problems", STATE (ERROR) | STATE (LOST) | STATE (FAILED), TRUE },
};

/* An array whose tasks are shown. */
typedef struct
{
  HelmJobList *list;
  gint64 id;
  HelmItemList *tasks;
  GCancellable *fetching;
  gboolean complete; /* fetched after the job had ended */
} Expansion;

typedef struct
{
  guint64 head[2]; /* the start of the sort key, in a form that compares as numbers */
  const char *text;
  HelmItem *item;
} Entry;

struct _HelmJobList
{
  GObject parent_instance;
  HelmGridModel *grid;
  GPtrArray *shown;
  guint n_offered;   /* how many of those the view has been told of */
  GPtrArray *coming; /* what replaces them in the next step */
  guint step_id;
  gboolean gradual;
  GHashTable *expansions; /* id → Expansion */
  guint group;
  GStrv words;
  const HelmColumn *order;
  gboolean descending;
  guint timer_id;
  gint64 rest_until_us;
};

static void list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (HelmJobList, helm_job_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static guint arranged_signal;

static gboolean
has_word (const HelmJobRow *job, const char *word)
{
  gint64 id;

  return strcasestr (job->name, word) || strcasestr (job->owner, word) || strcasestr (job->hosts, word) ||
         strcasestr (job->project, word) ||
         (g_ascii_isdigit (*word) && helm_parse_int (word, job->id, job->id, &id));
}

static gboolean
passes (HelmJobList *self, const HelmJobRow *job)
{
  if (!(groups[self->group].states >> (job->state & 31) & 1) &&
      !(groups[self->group].stalled && job->stalled))
    return FALSE;
  for (const char *const *word = helm_strv (self->words); *word; word++)
    if (**word && !has_word (job, *word))
      return FALSE;
  return TRUE;
}

/* Each run of digits follows its length, which puts run2 before run10. */
static void
pack_text (guint64 head[2], const char *text)
{
  guint8 bytes[2 * sizeof *head] = { 0 };

  for (gsize from = 0, to = 0; text[from] && to < sizeof bytes; from++)
    {
      if (g_ascii_isdigit (text[from]) && (from == 0 || !g_ascii_isdigit (text[from - 1])))
        bytes[to++] = '0' + MIN (strspn (text + from, G_CSET_DIGITS), 9);
      if (to < sizeof bytes)
        bytes[to++] = text[from];
    }
  memcpy (head, bytes, sizeof bytes);
  head[0] = GUINT64_FROM_BE (head[0]);
  head[1] = GUINT64_FROM_BE (head[1]);
}

static Entry
make_entry (HelmItem *item, HelmSortKey key)
{
  const guint64 sign = G_GUINT64_CONSTANT (1) << 63;
  Entry entry = { .text = key.text, .item = item };
  guint64 bits;

  memcpy (&bits, &key.number, sizeof bits);
  if (key.text)
    pack_text (entry.head, key.text);
  else
    entry.head[0] = bits & sign ? ~bits : bits | sign;
  return entry;
}

static int
compare_entries (gconstpointer a, gconstpointer b, gpointer descending)
{
  const Entry *first = descending ? b : a, *second = descending ? a : b;
  guint part = first->head[0] == second->head[0];

  if (first->head[part] != second->head[part])
    return first->head[part] < second->head[part] ? -1 : 1;
  return first->text == second->text ? 0 : helm_compare_names (first->text, second->text);
}

static GPtrArray *
list_rows (HelmJobList *self)
{
  HelmItemList *jobs = helm_grid_model_get_jobs (self->grid);
  const HelmField *field = self->order ? helm_column_find_field (self->order, helm_job_row_type ()) : NULL;
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  GPtrArray *rows = g_ptr_array_new_with_free_func (g_object_unref);
  const HelmJobRow *job;

  for (guint i = 0; (job = helm_item_list_get_row (jobs, i)); i++)
    if (passes (self, job))
      {
        Entry entry = make_entry (g_list_model_get_item (G_LIST_MODEL (jobs), i),
                                  self->order ? helm_column_get_key (self->order, field, job, self->grid)
                                              : (HelmSortKey){ 0 });

        g_array_append_val (entries, entry);
      }
  if (self->order)
    g_array_sort_with_data (entries, compare_entries, GINT_TO_POINTER (self->descending));
  for (guint i = 0; i < entries->len; i++)
    {
      HelmItem *item = g_array_index (entries, Entry, i).item;
      const Expansion *expansion;
      HelmItem *task;

      g_ptr_array_add (rows, item);
      job = g_hash_table_size (self->expansions) > 0 ? helm_item_get_row (item) : NULL;
      expansion = job && *job->tasks ? g_hash_table_lookup (self->expansions, &job->id) : NULL;
      for (guint k = 0; expansion && (task = g_list_model_get_item (G_LIST_MODEL (expansion->tasks), k)); k++)
        g_ptr_array_add (rows, task);
    }
  return rows;
}

static void
drop_steps (HelmJobList *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_clear_handle_id (&self->step_id, g_source_remove);
  g_clear_pointer (&self->coming, g_ptr_array_unref);
}

static void
arrange (HelmJobList *self)
{
  gint64 start_us = g_get_monotonic_time ();
  g_autoptr (GPtrArray) before = self->shown;
  GPtrArray *after = list_rows (self);
  guint n_before = self->n_offered;
  guint n_common = MIN (n_before, after->len);
  guint head = 0, tail = 0;

  drop_steps (self);
  self->shown = after;
  self->n_offered = after->len;
  while (head < n_common && before->pdata[head] == after->pdata[head])
    head++;
  while (head + tail < n_common && before->pdata[n_before - 1 - tail] == after->pdata[after->len - 1 - tail])
    tail++;
  if (head + tail < MAX (n_before, after->len))
    g_list_model_items_changed (G_LIST_MODEL (self), head, n_before - head - tail, after->len - head - tail);
  self->rest_until_us = start_us + REST_PER_PASS * (g_get_monotonic_time () - start_us);
  g_signal_emit (self, arranged_signal, 0);
}

static void
on_rested (gpointer data)
{
  HelmJobList *self = data;

  self->timer_id = self->step_id ? g_timeout_add_once (100, on_rested, self) : 0;
  if (!self->timer_id)
    arrange (self);
}

static gboolean
take_step (gpointer data)
{
  HelmJobList *self = data;
  guint n_gone = self->coming ? self->n_offered : 0;
  guint n_kept = self->n_offered - n_gone;
  gboolean more;

  /* This step is already the longest, as the view drops its old rows in it. */
  if (self->coming)
    {
      g_idle_add_once ((GSourceOnceFunc) g_ptr_array_unref, self->shown);
      self->shown = g_steal_pointer (&self->coming);
    }
  self->n_offered = MIN (n_kept < N_BUILT_ROWS ? n_kept + ROWS_A_STEP : G_MAXUINT, self->shown->len);
  more = self->n_offered < self->shown->len;
  if (!more)
    self->step_id = 0;
  g_list_model_items_changed (G_LIST_MODEL (self), n_kept, n_gone, self->n_offered - n_kept);
  g_signal_emit (self, arranged_signal, 0);
  return more;
}

/* A view rebuilds all of its row widgets at once when every item is new, so it gets a few in each frame. */
static void
arrange_anew (HelmJobList *self)
{
  if (!self->gradual ||
      g_list_model_get_n_items (G_LIST_MODEL (helm_grid_model_get_jobs (self->grid))) <= N_BUILT_ROWS)
    {
      arrange (self);
      return;
    }
  drop_steps (self);
  self->coming = list_rows (self);
  self->step_id = g_idle_add (take_step, self);
}

void
helm_job_list_set_gradual (HelmJobList *self, gboolean gradual)
{
  self->gradual = gradual;
}

static void
arrange_soon (HelmJobList *self)
{
  if (!self->timer_id)
    self->timer_id =
        g_timeout_add_once (MAX (self->rest_until_us - g_get_monotonic_time (), 0) / 1000, on_rested, self);
}

/* By first task alone, so that a task keeps its row as it starts and ends. */
static int
compare_tasks (gconstpointer a, gconstpointer b)
{
  gint64 first = g_ascii_strtoll (((const HelmJobRow *) a)->tasks, NULL, 10);
  gint64 second = g_ascii_strtoll (((const HelmJobRow *) b)->tasks, NULL, 10);

  return (first > second) - (first < second);
}

static HelmJobRow
row_of_attempt (const HelmAccount *attempt)
{
  return (HelmJobRow){ .id = attempt->id,
                       .tasks = attempt->tasks,
                       .name = attempt->name,
                       .owner = attempt->owner,
                       .project = attempt->project,
                       .state = attempt->state,
                       .reason = attempt->reason,
                       .hosts = attempt->hosts,
                       .allotment = attempt->allotment,
                       .slots = attempt->slots,
                       .priority = attempt->priority,
                       .submitted_ms = attempt->submitted_ms,
                       .started_ms = attempt->started_ms,
                       .ended_ms = attempt->ended_ms,
                       .exit_status = attempt->exit_status };
}

static void
on_tasks (GVariant *body, const GError *error, gpointer data)
{
  Expansion *self = data;
  g_autoptr (HelmTable) attempts =
      body ? helm_table_new (body, "attempts", helm_account_type (), NULL) : NULL;
  g_autoptr (HelmTable) tasks = body ? helm_table_new (body, "tasks", helm_job_row_type (), NULL) : NULL;
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (HelmJobRow));

  g_clear_object (&self->fetching);
  if (!attempts || !tasks)
    {
      self->complete = FALSE;
      return;
    }
  for (gsize i = 0; i < attempts->n_rows; i++)
    {
      HelmJobRow row = row_of_attempt (helm_table_row (attempts, HelmAccount, i));

      if (helm_job_state_is_final (row.state))
        g_array_append_val (rows, row);
    }
  for (gsize i = 0; i < tasks->n_rows; i++)
    {
      HelmJobRow row = *helm_table_row (tasks, HelmJobRow, i);

      row.n_tasks = 0; /* see helm_job_is_task () */
      g_array_append_val (rows, row);
    }
  helm_item_list_merge (self->tasks, &(HelmTable){ rows->len, rows->data }, HELM_MERGE_WHOLE);
  arrange_soon (self->list);
}

static void
fetch_tasks (gpointer key, gpointer value, gpointer data)
{
  Expansion *self = value;
  const HelmJobRow *job = helm_grid_model_find_job (self->list->grid, self->id);

  if (!job || self->fetching || self->complete)
    return;
  self->complete = helm_job_state_is_final (job->state);
  helm_uplink_call (helm_grid_model_get_uplink (self->list->grid), "job-show",
                    helm_dict_new ("id", g_variant_new_int64 (self->id), NULL),
                    helm_cancel_and_renew (&self->fetching), on_tasks, self);
}

static void
on_tick (HelmJobList *self)
{
  g_hash_table_foreach (self->expansions, fetch_tasks, NULL);
}

static void
expansion_free (gpointer data)
{
  g_autofree Expansion *self = data;

  helm_cancel (&self->fetching);
  g_object_unref (self->tasks);
}

gboolean
helm_job_list_is_expanded (HelmJobList *self, gint64 id)
{
  return g_hash_table_contains (self->expansions, &id);
}

void
helm_job_list_set_expanded (HelmJobList *self, gint64 id, gboolean expanded)
{
  Expansion *expansion;

  g_hash_table_remove (self->expansions, &id);
  arrange_soon (self);
  if (!expanded)
    return;
  expansion = g_new (Expansion, 1);
  *expansion = (Expansion){ self, id, helm_item_list_new (helm_job_row_type (), compare_tasks) };
  g_hash_table_insert (self->expansions, &expansion->id, expansion);
  fetch_tasks (NULL, expansion, NULL);
}

void
helm_job_list_set_group (HelmJobList *self, const char *group)
{
  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    if (g_strcmp0 (groups[i].name, group) == 0)
      self->group = i;
  arrange_anew (self);
}

const char *
helm_job_list_get_group (HelmJobList *self)
{
  return groups[self->group].name;
}

void
helm_job_list_set_search (HelmJobList *self, const char *text)
{
  g_strfreev (self->words);
  self->words = g_strsplit (text, " ", -1);
  arrange_anew (self);
}

void
helm_job_list_set_order (HelmJobList *self, const HelmColumn *column, gboolean descending)
{
  self->order = column;
  self->descending = descending;
  arrange_anew (self);
}

const HelmJobRow *
helm_job_list_get_row (HelmJobList *self, guint position)
{
  return position < self->n_offered ? helm_item_get_row (self->shown->pdata[position]) : NULL;
}

guint
helm_job_list_find (HelmJobList *self, gint64 id)
{
  for (guint i = 0; i < self->n_offered; i++)
    if (helm_job_list_get_row (self, i)->id == id)
      return i;
  return GTK_INVALID_LIST_POSITION;
}

HelmJobList *
helm_job_list_new (HelmGridModel *grid)
{
  HelmJobList *self = g_object_new (HELM_TYPE_JOB_LIST, NULL);

  self->grid = g_object_ref (grid);
  g_signal_connect_object (grid, "jobs-changed", G_CALLBACK (arrange_soon), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (grid, "tick", G_CALLBACK (on_tick), self, G_CONNECT_SWAPPED);
  arrange (self);
  return self;
}

static GType
get_item_type (GListModel *model)
{
  return HELM_TYPE_ITEM;
}

static guint
get_n_items (GListModel *model)
{
  return HELM_JOB_LIST (model)->n_offered;
}

static gpointer
get_item (GListModel *model, guint position)
{
  HelmJobList *self = HELM_JOB_LIST (model);

  return position < self->n_offered ? g_object_ref (self->shown->pdata[position]) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static void
helm_job_list_finalize (GObject *object)
{
  HelmJobList *self = HELM_JOB_LIST (object);

  drop_steps (self);
  g_hash_table_unref (self->expansions);
  g_ptr_array_unref (self->shown);
  g_strfreev (self->words);
  g_object_unref (self->grid);
  G_OBJECT_CLASS (helm_job_list_parent_class)->finalize (object);
}

static void
helm_job_list_class_init (HelmJobListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_job_list_finalize;
  arranged_signal =
      g_signal_new ("arranged", HELM_TYPE_JOB_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
helm_job_list_init (HelmJobList *self)
{
  self->shown = g_ptr_array_new ();
  self->expansions = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, expansion_free);
}
