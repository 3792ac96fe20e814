/* console-stand-in SOCKET N_HOSTS N_JOBS: speaks the master's side of the protocol for a made-up grid, since
 * a thousand real agents do not fit beside a console that is being timed.
 *
 * Each host runs jobs in all but one of its slots, and the other jobs wait. Every second brings a load sample
 * for each host; on one host in fifty a job ends and the next starts, and as many are submitted. */
#include "common/channel.h"
#include "common/error.h"
#include "common/host.h"
#include "common/job.h"
#include "common/paths.h"
#include "common/table.h"

#include <glib-unix.h>
#include <math.h>
#include <sys/socket.h>

#define SLOTS 4
#define HOSTS_FOR_EACH_END 50
#define RUN_MS 600000
#define N_PAST_ACCOUNTS_A_HOST 20
#define MAX_POINTS 300

typedef struct
{
  gint64 n_hosts;
  gint64 n_jobs;
  gint64 first_id; /* the oldest unfinished job */
  gint64 began_ms;
  HelmChannel *subscriber;
  GStringChunk *strings; /* of the message being made */
} Grid;

static char *G_GNUC_PRINTF (2, 3) format (Grid *grid, const char *pattern, ...)
{
  char text[100];
  va_list arguments;

  va_start (arguments, pattern);
  g_vsnprintf (text, sizeof text, pattern, arguments);
  va_end (arguments);
  return g_string_chunk_insert (grid->strings, text);
}

static gint64
get_now_ms (void)
{
  return g_get_real_time () / 1000;
}

static char *
name_host (Grid *grid, gint64 number)
{
  return format (grid, "node%04d", (int) (number % grid->n_hosts) + 1);
}

static gint64
count_running (const Grid *grid)
{
  return grid->n_hosts * (SLOTS - 1);
}

static double
get_load (gint64 seed, gint64 time_ms)
{
  return 50 + 35 * sin ((double) time_ms / 20000 + (double) seed) +
         15 * sin (floor ((double) time_ms / 1000) * (double) (seed + 7));
}

/* Names are scattered and mostly differ, which is the hard case for sorting and for memory. */
static HelmJobRow
describe_job (Grid *grid, gint64 id)
{
  static const char *const stems[] = { "align", "simulate", "render", "train", "fold", "sweep", "primes" };
  gboolean ended = id < grid->first_id, started = id < grid->first_id + count_running (grid);

  return (HelmJobRow){
    .id = id,
    .name = format (grid, "%s-%d", stems[id % G_N_ELEMENTS (stems)], (int) (id * 7919 % 100003)),
    .owner = format (grid, "user%d", (int) (id * 31 % 40)),
    .state = ended     ? HELM_JOB_DONE
             : started ? HELM_JOB_RUNNING
             : id % 20 ? HELM_JOB_WAITING
                       : HELM_JOB_HELD,
    .hosts = started ? name_host (grid, id) : NULL,
    .allotment = started ? format (grid, "all.q@%s=1", name_host (grid, id)) : NULL,
    .slots = 1,
    .priority = id * 13 % 100,
    .submitted_ms = grid->began_ms - RUN_MS + id,
    .started_ms = started ? grid->began_ms - id * 7919 % RUN_MS : 0,
    .ended_ms = ended ? get_now_ms () : 0,
    .exit_status = ended ? 0 : HELM_NO_EXIT_STATUS,
    .n_tasks = 1,
  };
}

static void
add_jobs (Grid *grid, HelmTableBuilder *rows, gint64 first_id, gint64 n)
{
  for (gint64 id = first_id; id < first_id + n; id++)
    {
      HelmJobRow job = describe_job (grid, id);

      helm_table_builder_add (rows, &job);
    }
}

static GVariant *
pack_snapshot (Grid *grid)
{
  HelmTableBuilder *jobs = helm_table_builder_new (helm_job_row_type ());
  HelmTableBuilder *hosts = helm_table_builder_new (helm_host_row_type ());
  HelmTableBuilder *queues = helm_table_builder_new (helm_queue_row_type ());

  add_jobs (grid, jobs, grid->first_id, grid->n_jobs);
  for (gint64 i = 0; i < grid->n_hosts; i++)
    {
      HelmHostRow host = {
        name_host (grid, i),     .state = i % 170 == 99 ? HELM_HOST_UNREACHABLE : HELM_HOST_UP,
        .enabled = TRUE,         .slots = SLOTS,
        .slots_used = SLOTS - 1, .speed = 100,
        .num_proc = SLOTS
      };

      helm_table_builder_add (hosts, &host);
      helm_table_builder_add (queues, &(HelmQueueRow){ (char *) "all.q", host.name, 0, SLOTS, SLOTS - 1 });
    }
  return helm_dict_new ("jobs", helm_table_builder_end (jobs), "hosts", helm_table_builder_end (hosts),
                        "queues", helm_table_builder_end (queues), NULL);
}

static void
add_load (HelmTableBuilder *rows, const char *host, gint64 time_ms)
{
  gint64 seed = g_str_hash (host) % 1000;

  helm_table_builder_add (rows, &(HelmLoadRow){ (char *) host, time_ms, get_load (seed, time_ms),
                                                get_load (seed + 1, time_ms) / 4,
                                                get_load (seed + 2, time_ms) / 2, get_load (seed, time_ms) });
}

static gboolean
on_tick (gpointer data)
{
  Grid *grid = data;
  gint64 n_ends = MAX (grid->n_hosts / HOSTS_FOR_EACH_END, 1), first_id = grid->first_id;
  HelmTableBuilder *jobs, *load;

  if (!grid->subscriber)
    return G_SOURCE_CONTINUE;
  jobs = helm_table_builder_new (helm_job_row_type ());
  load = helm_table_builder_new (helm_load_row_type ());
  grid->first_id += n_ends;
  add_jobs (grid, jobs, first_id, n_ends);
  add_jobs (grid, jobs, first_id + count_running (grid), n_ends);
  add_jobs (grid, jobs, first_id + grid->n_jobs, n_ends);
  for (gint64 i = 0; i < grid->n_hosts; i++)
    add_load (load, name_host (grid, i), get_now_ms ());
  helm_channel_send (
      grid->subscriber, "changes", 0,
      helm_dict_new ("jobs", helm_table_builder_end (jobs), "load", helm_table_builder_end (load), NULL));
  g_string_chunk_clear (grid->strings);
  return G_SOURCE_CONTINUE;
}

static GVariant *
pack_load_history (const char *host)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_load_row_type ());

  for (gint64 age_s = MAX_POINTS; host && age_s > 0; age_s--)
    add_load (rows, host, get_now_ms () - age_s * 1000);
  return helm_dict_new ("load", helm_table_builder_end (rows), NULL);
}

static GVariant *
pack_series (gint64 span_ms)
{
  static const char *const keys[] = { "slots",    "slots_used", "waiting", "running",
                                      "finished", "cpu",        "io",      "mem" };
  gint64 now_ms = get_now_ms (), step_ms = MAX (span_ms / MAX_POINTS, 1000);
  gint64 times_ms[MAX_POINTS];
  double values[MAX_POINTS];
  GVariantBuilder columns;

  g_variant_builder_init (&columns, G_VARIANT_TYPE ("a{sad}"));
  for (gsize key = 0; key < G_N_ELEMENTS (keys); key++)
    {
      for (int i = 0; i < MAX_POINTS; i++)
        {
          times_ms[i] = (now_ms / step_ms - (MAX_POINTS - 1 - i)) * step_ms;
          values[i] = get_load ((gint64) key, times_ms[i]);
        }
      g_variant_builder_add (
          &columns, "{s@ad}", keys[key],
          g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, values, MAX_POINTS, sizeof *values));
    }
  return helm_dict_new (
      "now_ms", g_variant_new_int64 (now_ms), "step_ms", g_variant_new_int64 (step_ms), "times",
      g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, times_ms, MAX_POINTS, sizeof *times_ms), "values",
      g_variant_builder_end (&columns), NULL);
}

/* The last hour's jobs, one after another on each host. */
static GVariant *
pack_accounts (Grid *grid, GVariant *request)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_account_type ());
  gint64 n_all = grid->n_hosts * N_PAST_ACCOUNTS_A_HOST, turn_ms = 3600000 / N_PAST_ACCOUNTS_A_HOST;
  gint64 after = helm_dict_get_int (request, "after"), limit = helm_dict_get_int (request, "limit");
  gint64 last = limit > 0 ? MIN (after + limit, n_all) : n_all;

  for (gint64 number = after + 1; number <= last; number++)
    {
      HelmJobRow job = describe_job (grid, number);
      gint64 ended_ms = grid->began_ms - (n_all - number) * turn_ms / grid->n_hosts;

      helm_table_builder_add (
          rows, &(HelmAccount){ .number = number,
                                .id = number,
                                .name = job.name,
                                .owner = job.owner,
                                .allotment = format (grid, "all.q@%s=1", name_host (grid, number)),
                                .slots = 1,
                                .started_ms = ended_ms - number * 7919 % turn_ms,
                                .ended_ms = ended_ms,
                                .state = number % 23 ? HELM_JOB_DONE : HELM_JOB_FAILED });
    }
  return helm_dict_new ("accounts", helm_table_builder_end (rows), "more",
                        g_variant_new_boolean (last < n_all), NULL);
}

/* Any other request gets an empty reply, which the protocol reads as zeros and empty tables. */
static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Grid *grid = data;
  GVariant *reply = NULL;

  if (g_str_equal (message->kind, "subscribe"))
    {
      grid->subscriber = channel;
      helm_channel_send (channel, "snapshot", 0, pack_snapshot (grid));
    }
  else if (g_str_equal (message->kind, "load-history"))
    reply = pack_load_history (helm_dict_get_text (message->body, "host"));
  else if (g_str_equal (message->kind, "series"))
    reply = pack_series (helm_dict_get_int (message->body, "span_ms"));
  else if (g_str_equal (message->kind, "account-list"))
    reply = pack_accounts (grid, message->body);
  if (message->serial)
    helm_channel_reply (channel, message->serial, reply);
  g_string_chunk_clear (grid->strings);
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  Grid *grid = data;

  if (grid->subscriber == channel)
    grid->subscriber = NULL;
  helm_channel_free (channel);
}

static gboolean
on_connection (int listener, GIOCondition condition, gpointer grid)
{
  int fd = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (fd >= 0)
    helm_channel_attach (helm_channel_new (fd), on_message, on_closed, grid);
  return G_SOURCE_CONTINUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  Grid grid = { .first_id = 1, .began_ms = get_now_ms () };
  int listener = -1;

  if (argc != 4)
    helm_fail (&error, HELM_ERROR_INVALID, "usage: console-stand-in SOCKET N_HOSTS N_JOBS");
  else if (g_ascii_string_to_signed (argv[2], 10, 1, 9999, &grid.n_hosts, &error) &&
           g_ascii_string_to_signed (argv[3], 10, grid.n_hosts * SLOTS, 1000000, &grid.n_jobs, &error))
    listener = helm_socket_listen (argv[1], &error);
  if (listener < 0)
    {
      g_printerr ("%s\n", error->message);
      return EXIT_FAILURE;
    }
  grid.strings = g_string_chunk_new (1 << 16);
  g_unix_fd_add (listener, G_IO_IN, on_connection, &grid);
  g_timeout_add (1000, on_tick, &grid);
  g_print ("listening\n");
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
