#include "agents/files.h"
#include "agents/observer/activity.h"
#include "agents/observer/rivals.h"
#include "agents/observer/traffic.h"

#include <fcntl.h>
#include <glib/gstdio.h>

static void
test_maps (void)
{
  static const HelmCodeKind kinds[] = { HELM_CODE_PROGRAM, HELM_CODE_PROGRAM, HELM_CODE_MPI,
                                        HELM_CODE_PROGRAM, HELM_CODE_MPI,     HELM_CODE_LIBC,
                                        HELM_CODE_PROGRAM, HELM_CODE_LIBC };
  g_autoptr (GArray) none = helm_code_parse_maps (NULL);
  g_autoptr (GArray) ranges =
      helm_code_parse_maps ("1000-2000 r-xp 00000000 fe:00 1 /home/libmpi.so/mca_solver\n"
                            "2000-3000 r-xp 00000000 fe:00 2 /usr/lib/libmpi.so.40.30.4 (deleted)\n"
                            "3000-4000 rw-p 00000000 fe:00 2 /usr/lib/libmpi.so.40.30.4\n"
                            "4000-5000 r-xp 00000000 fe:00 3 /usr/lib/openmpi3/mca_btl_vader.so\n"
                            "5000-6000 r-xp 00000000 fe:00 4 /usr/lib/libc.so.6\n"
                            "6000-7000 r-xp 00000000 fe:00 5 /usr/lib/libcblas.so.3\n"
                            "7000-8000 r-xp 00000000 00:00 0 [vdso]\n"
                            "8000-9000 r-xp 00000000 00:00 0 \n");

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    g_assert_cmpint (helm_code_find (ranges, 0x1000 * i), ==, kinds[i]);
  g_assert_cmpuint (none->len, ==, 0);
}

static void
test_backlogs (void)
{
  g_autoptr (GHashTable) backlogs = helm_traffic_find_backlogs (
      "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
      "   0: 0A01010A:0400 0A02020A:C350 01 00020000:00000000 01:00000014 00000000     0        0 71 2 0 20\n"
      "   1: 0A01010A:0400 0A03030A:C350 01 00000040:00020000 01:00000014 00000000     0        0 72 2 0 20\n"
      "   2: 0A01010A:0400 0A01010A:C350 01 00020000:00000000 01:00000014 00000000     0        0 73 2 0 20\n"
      "   3: 0A01010A:0400 0A0");

  g_assert_cmpuint (g_hash_table_size (backlogs), ==, 1);
  g_assert_cmpstr (g_hash_table_lookup (backlogs, "socket:[71]"), ==, "10.2.2.10");
}

static void
test_storage_waits (void)
{
  g_assert_true (helm_is_storage_wait ('D', "folio_wait_bit_common"));
  g_assert_true (helm_is_storage_wait ('D', NULL));
  g_assert_true (helm_is_storage_wait ('S', "request_wait_answer"));
  g_assert_false (helm_is_storage_wait ('D', "kernel_clone"));
  g_assert_false (helm_is_storage_wait ('S', "hrtimer_nanosleep"));
  g_assert_false (helm_is_storage_wait ('R', NULL));
}

/* Times are in ticks of 0.01 s. A NULL @name ends the process. */
static void
put_process (const char *root, int pid, const char *name, int parent, int own, int children)
{
  g_autofree char *folder = g_strdup_printf ("%s/%d", root, pid);
  g_autofree char *path = g_build_filename (folder, "stat", NULL);
  g_autofree char *stat = g_strdup_printf ("%d (%s) R %d 1 1 0 -1 0 0 0 0 0 %d 0 %d 0 20 0 1 0 %d 0 0", pid,
                                           name ? name : "", parent, own, children, pid);

  g_mkdir (folder, 0700);
  g_assert_true (g_file_set_contents (path, stat, -1, NULL));
  if (!name)
    helm_remove_tree (folder);
}

static void
test_rivals (void)
{
  g_autofree char *root = g_dir_make_tmp (NULL, NULL);
  g_autoptr (GHashTable) own = g_hash_table_new (NULL, NULL);
  g_autoptr (HelmHostEvidence) evidence = helm_host_evidence_new ();
  HelmRivals *rivals = helm_rivals_new (root);

  g_hash_table_add (own, GINT_TO_POINTER (9));
  put_process (root, 2, "make", 1, 10, 5000);
  put_process (root, 3, "sh", 2, 0, 0);
  put_process (root, 4, "cc1", 3, 700, 0);
  put_process (root, 9, "solver", 8, 100, 0);
  helm_rivals_look (rivals, own, 60, evidence);
  g_assert_cmpfloat (evidence->contested_s + evidence->rivals_cpu_s, ==, 0);

  /* The compiler ends after 1 s more, and a new one uses 2 s. A shepherd reaps a long job. */
  put_process (root, 2, "make", 1, 10, 5800);
  put_process (root, 3, NULL, 0, 0, 0);
  put_process (root, 4, NULL, 0, 0, 0);
  put_process (root, 5, "cc1\033", 2, 200, 0);
  put_process (root, 8, "gridhelm-job", 1, 0, 90000);
  put_process (root, 9, "solver", 8, 900, 0);
  helm_rivals_look (rivals, own, 4, evidence);
  g_assert_cmpfloat (evidence->contested_s, ==, 4);
  g_assert_cmpfloat_with_epsilon (evidence->rivals_cpu_s, 3, 1e-6);
  g_assert_cmpstr (evidence->rival, ==, "cc1?");
  helm_rivals_free (rivals);
  helm_remove_tree (root);
}

static void
put_file (const char *folder, const char *name, const char *text)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);

  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

/* The process is old, so it is not read again merely for being young. */
static void
test_look_during_exec (void)
{
  static const struct
  {
    const char *name;
    const char *variables;
    int rank;
  } looks[] = {
    { "orted", "HOME=/", HELM_NO_RANK },
    { "solver", "", HELM_NO_RANK },
    { "solver", "", HELM_NO_RANK },
    { "solver", "OMPI_COMM_WORLD_RANK=3", 3 },
    { "next-solver", "", 3 },
    { "next-solver", "OMPI_COMM_WORLD_RANK=3", 3 },
  };
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  HelmMember process = { .fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .start_ticks = -100000 };
  HelmActivity *activity = helm_activity_new (&process);

  for (gsize i = 0; i < G_N_ELEMENTS (looks); i++)
    {
      g_strlcpy (process.name, looks[i].name, sizeof process.name);
      put_file (folder, "environ", looks[i].variables);
      helm_activity_update (activity, &process, 1);
      g_assert_cmpint (activity->rank, ==, looks[i].rank);
    }
  helm_activity_free (activity);
  close (process.fd);
  helm_remove_tree (folder);
}

/* A barrier over TCP writes 22 bytes, for which the link carries 88 and an acknowledgement of 66. */
static void
test_small_messages (void)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  HelmMember process = { .fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
  HelmActivity *activity = helm_activity_new (&process);

  put_file (folder, "io", "rchar: 0\nwchar: 22000\nsyscr: 0\nsyscw: 1000\n");
  helm_activity_update (activity, &process, 1);
  g_assert_cmpint (activity->step.traffic_bytes, >=, 154000);
  helm_activity_free (activity);
  close (process.fd);
  helm_remove_tree (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/observer/maps", test_maps);
  g_test_add_func ("/observer/backlogs", test_backlogs);
  g_test_add_func ("/observer/storage-waits", test_storage_waits);
  g_test_add_func ("/observer/rivals", test_rivals);
  g_test_add_func ("/observer/look-during-exec", test_look_during_exec);
  g_test_add_func ("/observer/small-messages", test_small_messages);
  return g_test_run ();
}
