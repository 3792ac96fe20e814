/* Times one change and the pass that follows it, with 1,000 hosts of 16 slots and 100,000 waiting jobs.
 * Prints a Markdown table, and fails if a median is over the target. */
#include "rig.h"

#include <malloc.h>
#include <stdlib.h>
#include <time.h>

#define N_HOSTS 1000
#define HOST_SLOTS 16
#define N_JOBS 100000
#define N_REPEATS 51
#define TARGET_MS 10

typedef struct
{
  const char *title;
  int n_busy_slots;          /* on each host */
  const char *busy;          /* what runs there */
  char *(*describe) (int n); /* the nth waiting job */
  const char *reserve_after;
} Load;

static char *
identical (int n)
{
  return g_strdup ("");
}

static char *
different (int n)
{
  return g_strdup_printf ("user=u%d priority=-%d resources=mf=%dK,h_rt=%d", n % 100, n % 7, 1000 + n, 60 + n);
}

static char *
short_of_memory (int n)
{
  return g_strdup_printf ("user=u%d resources=mf=%dK", n % 100, (3 << 20) + n);
}

static char *
short_of_licences (int n)
{
  return g_strdup_printf ("user=u%d resources=lic=1,h_rt=%d", n % 100, 60 + n);
}

static char *
short_of_disk (int n)
{
  return g_strdup_printf ("user=u%d resources=disk=%d,h_rt=%d", n % 100, 2 + n % 50, 60 + n);
}

static char *
wide (int n)
{
  return g_strdup_printf ("user=u%d pe=mpi slots=%d resources=h_rt=%d", n % 100, 1200 + n % 5000, 60 + n);
}

static char *
mixed (int n)
{
  char *(*const kinds[]) (int) = { short_of_memory, short_of_licences, short_of_disk };

  return kinds[n % 3](n);
}

static const Load loads[] = {
  { "Identical; grid full", 16, "", identical, "300" },
  { "All different; grid full", 16, "", different, "300" },
  { "All different; slots free, memory short", 15, "resources=mf=1G", short_of_memory, "300" },
  { "All different; slots free, licences short", 8, "resources=lic=1", short_of_licences, "300" },
  { "All different; slots free, a custom host resource short", 15, "resources=disk=4", short_of_disk, "300" },
  { "All different; those three mixed", 15, "resources=mf=1G,lic=1,disk=4", mixed, "300" },
  { "All different and wide; one holds a reservation", 15, "resources=h_rt=86400", wide, "0" },
};

typedef struct
{
  Rig *rig;
  const Load *load;
  int n_changes;
} Bench;

static void
submit_another (Bench *bench)
{
  g_autofree char *words = bench->load->describe ((int) bench->rig->jobs->len);

  g_assert_nonnull (rig_submit (bench->rig, words, NULL));
}

static void
end_a_job (Bench *bench)
{
  rig_end (bench->rig, (guint) bench->n_changes * 7919 % bench->rig->running->len);
}

static void
switch_a_host (Bench *bench)
{
  g_assert_true (rig_set (bench->rig, HELM_NOUN_HOST, "node500",
                          bench->n_changes % 2 ? "enabled=1" : "enabled=0", NULL));
}

static void
sample_every_host (Bench *bench)
{
  for (int i = 0; i < N_HOSTS; i++)
    {
      char host[16];

      g_snprintf (host, sizeof host, "node%d", i);
      helm_scheduler_set_sample (bench->rig->scheduler, host,
                                 &(HelmSample){ .cpu = (i * 31 + bench->n_changes) % 100 },
                                 bench->rig->now_ms);
    }
}

/* The scheduler has one thread and never waits, so this is its time without what other programs take. */
static gint64
get_cpu_time_us (void)
{
  return (gint64) clock () * G_USEC_PER_SEC / CLOCKS_PER_SEC;
}

static int
compare_times (const void *a, const void *b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

static gboolean
measure (Bench *bench, void (*change) (Bench *))
{
  gint64 times_us[N_REPEATS];
  double median_ms;

  for (int i = 0; i < N_REPEATS; i++, bench->n_changes++)
    {
      gint64 start_us = get_cpu_time_us ();

      bench->rig->now_ms += 20;
      change (bench);
      rig_run (bench->rig);
      times_us[i] = get_cpu_time_us () - start_us;
    }
  qsort (times_us, N_REPEATS, sizeof *times_us, compare_times);
  median_ms = (double) times_us[N_REPEATS >> 1] / 1000;
  g_print (" %.3f (%.1f) |", median_ms, (double) times_us[N_REPEATS - 1] / 1000);
  return median_ms < TARGET_MS;
}

static Rig *
make_busy_grid (const Load *load)
{
  Rig *rig = rig_new ();
  int n_busy = N_HOSTS * load->n_busy_slots;
  g_autofree char *config =
      g_strdup_printf ("complex_values=lic=%d reserve_after=%s", n_busy, load->reserve_after);
  g_autofree char *busy = g_strdup_printf ("tasks=%d %s", n_busy, load->busy);

  g_assert_true (rig_set (rig, HELM_NOUN_RESOURCE, "lic", "consumable=JOB", NULL));
  g_assert_true (rig_set (rig, HELM_NOUN_RESOURCE, "disk", "consumable=YES", NULL));
  g_assert_true (rig_set (rig, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, config, NULL));
  for (int i = 0; i < N_HOSTS; i++)
    {
      g_autofree char *host = g_strdup_printf ("node%d", i);
      HelmObject *object = helm_object_new (HELM_NOUN_HOST, host);

      helm_object_set (object, "address", host, NULL);
      helm_object_set (object, "complex_values", "disk=60", NULL);
      helm_catalog_put (rig->catalog, object);
      rig_set_facts (rig->scheduler, host, "num_proc=" G_STRINGIFY (HOST_SLOTS));
    }
  helm_scheduler_reconfigure (rig->scheduler);

  rig_submit (rig, busy, NULL);
  /* Without samples all hosts score the same, so they fill evenly. */
  g_assert_cmpuint (rig_run (rig), ==, n_busy);
  sample_every_host (&(Bench){ rig });
  rig->now_ms += 60000;
  return rig;
}

static gboolean
run_load (const Load *load)
{
  static void (*const changes[]) (Bench *) = { submit_another, end_a_job, switch_a_host, sample_every_host };
  g_autoptr (Rig) rig = make_busy_grid (load);
  Bench bench = { rig, load };
  gboolean on_target = TRUE;
  size_t bytes;

  for (int i = 0; i < N_JOBS; i++)
    submit_another (&bench);
  g_assert_cmpuint (rig_run (rig), ==, 0);
  g_print ("| %s |", load->title);
  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    on_target &= measure (&bench, changes[i]);
  bytes = mallinfo2 ().uordblks + mallinfo2 ().hblkhd;
  for (gint64 id = 1; id <= rig->jobs->len; id++)
    helm_scheduler_withdraw (rig->scheduler, id);
  g_print (" %zu |\n", (bytes - mallinfo2 ().uordblks - mallinfo2 ().hblkhd) / N_JOBS);
  return on_target;
}

int
main (void)
{
  gboolean on_target = TRUE;

  g_print ("Milliseconds of CPU time for the change and the pass: the median of %d, and the longest.\n\n",
           N_REPEATS);
  g_print ("| Waiting jobs | Submit | A job ends | Switch a host | 1,000 samples | Bytes a job |\n");
  g_print ("| --- | --- | --- | --- | --- | --- |\n");
  for (gsize i = 0; i < G_N_ELEMENTS (loads); i++)
    on_target &= run_load (&loads[i]);
  return on_target ? EXIT_SUCCESS : EXIT_FAILURE;
}
