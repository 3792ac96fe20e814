#include "config.h"

#include "agents/load/facts.h"
#include "agents/load/sampler.h"
#include "recording.h"

#define GIB (1024L * 1024 * 1024)

/* Two samples, two seconds apart, of the server with the files of @overlay on top. */
static void
observe (const char *overlay, HelmHostFacts *facts, HelmSample *sample)
{
  g_autoptr (Recording) root = recording_new ("server");
  g_autofree char *proc = g_build_filename (root, "proc", NULL);
  g_autofree char *sys = g_build_filename (root, "sys", NULL);
  g_autoptr (HelmSampler) sampler = helm_sampler_new (proc, sys);
  g_auto (HelmConfines) confines = { 0 };
  HelmSample first = { 0 };

  recording_add (root, overlay);
  helm_confines_read (&confines, proc, sys);
  helm_facts_read_hardware (facts, proc, sys, &confines, NULL);
  facts->boot = helm_read_boot (proc);
  helm_sampler_take (sampler, &confines, 10L * G_USEC_PER_SEC, &first);
  g_assert_cmpfloat (first.cpu + first.io + first.io_read + first.net_in, ==, 0);
  recording_add (root, "server-later");
  helm_sampler_take (sampler, &confines, 12L * G_USEC_PER_SEC, sample);
}

static void
test_server (void)
{
  g_autoptr (HelmHostFacts) facts = helm_host_facts_new ();
  HelmSample sample = { 0 };

  observe ("server", facts, &sample);
  g_assert_cmpstr (facts->boot, ==, "0f8fad5b-d9cb-469f-a165-70867728950e/4242");
  g_assert_cmpstr (facts->cpu_model, ==, "Example CPU @ 2.50GHz");
  g_assert_cmpint (facts->sockets, ==, 2);
  g_assert_cmpint (facts->swap_total, ==, 2 * GIB);
  assert_words (facts->gpus, "0|1");
  g_assert_cmpfloat (sample.swap, ==, 50);
  g_assert_cmpfloat (sample.load_short, ==, 1.5);
  g_assert_cmpfloat (sample.load_long, ==, 0.25);
  g_assert_cmpfloat (sample.io_read, ==, 1 << 20);
  g_assert_cmpfloat (sample.io_write, ==, 2 << 20);
  g_assert_cmpfloat (sample.io_busy, ==, 30);
  g_assert_cmpfloat (sample.io, ==, 40);
  g_assert_cmpfloat (sample.net_in, ==, 1000);
  g_assert_cmpfloat (sample.net_out, ==, 3000);
}

static void
test_confinement (void)
{
  static const struct
  {
    const char *overlay;
    gint64 num_proc, cores, mem_total;
    double cpu, mem;
  } cases[] = { { "server", 4, 2, 16 * GIB, 25, 25 },
                { "pinned", 2, 1, 16 * GIB, 50, 25 },
                { "cgroup-v2", 2, 2, GIB, 50, 50 },
                { "cgroup-v1", 1, 1, 2 * GIB, 50, 25 } };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmHostFacts) facts = helm_host_facts_new ();
      HelmSample sample = { 0 };

      g_test_message ("%s", cases[i].overlay);
      observe (cases[i].overlay, facts, &sample);
      g_assert_cmpint (facts->num_proc, ==, cases[i].num_proc);
      g_assert_cmpint (facts->cores, ==, cases[i].cores);
      g_assert_cmpint (facts->mem_total, ==, cases[i].mem_total);
      g_assert_cmpfloat_with_epsilon (sample.cpu, cases[i].cpu, 1e-6);
      g_assert_cmpfloat_with_epsilon (sample.mem, cases[i].mem, 1e-6);
    }
}

static void
test_missing_files (void)
{
  g_autoptr (HelmSampler) sampler = helm_sampler_new ("/nonexistent", "/nonexistent");
  g_autoptr (GVariant) packed = NULL;
  g_auto (HelmConfines) confines = { 0 };
  HelmSample sample = { 0 };

  helm_confines_read (&confines, "/nonexistent", "/nonexistent");
  helm_sampler_take (sampler, &confines, 0, &sample);
  packed = g_variant_ref_sink (helm_sample_pack (&sample));
  g_assert_cmpuint (g_variant_n_children (packed), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/load/server", test_server);
  g_test_add_func ("/load/confinement", test_confinement);
  g_test_add_func ("/load/missing-files", test_missing_files);
  return g_test_run ();
}
