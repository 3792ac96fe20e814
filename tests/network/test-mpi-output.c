/* The recorded files are the output of jobs on hosts with a missing route, or without the tcp BTL. */
#include "backend/network/mpi-output.h"
#include "common/text.h"
#include "tests/common/random.h"

#define RULE "--------------------------------------------------------------------------\n"
#define CONNECT_FAILED                                                                                     \
  RULE "WARNING: Open MPI failed to TCP connect to a peer MPI process.  This\nshould not happen.\n\n"      \
       "  Local host: n1.example.org\n  PID:        62\n  Message:    connect() to 10.0.0.2:1024 failed\n" \
       "  Error:      Connection timed out (110)\n" RULE

typedef struct
{
  const char *source;
  HelmMpiFaultKind kind;
  const char *ends[2];
  const char *quote; /* a part of it */
} Case;

static const Case recorded[] = {
  { "open-mpi-4-daemon.txt",
    HELM_MPI_NO_CONNECTION,
    { "node1", "node2" },
    "unable to complete a TCP connection" },
  /* What follows there, from head and node3, only comes of node1's rank having ended. */
  { "open-mpi-4-ranks.txt", HELM_MPI_NO_CONNECTION, { "node1", "node2" }, "No route to host" },
  { "open-mpi-4-no-btl.txt", HELM_MPI_NO_NETWORK, { "node1", "node2" }, "unable to reach each other" },
  { "open-mpi-5-daemon.txt", HELM_MPI_NO_DAEMON, { "node2", "node1" }, "failed to report back" },
  { "open-mpi-5-ranks.txt", HELM_MPI_NO_NETWORK, { "node1", "node2" }, "unable to reach each other" },
  { "open-mpi-5-no-btl.txt", HELM_MPI_NO_NETWORK, { "head", "node2" }, "unable to reach each other" },
};

static void
check (const Case *expected, const char *text, gsize length)
{
  g_autoptr (HelmMpiFault) fault = helm_mpi_find_fault (text, length);

  g_assert_nonnull (fault);
  g_assert_cmpint (fault->kind, ==, expected->kind);
  g_assert_cmpstr (fault->ends[0], ==, expected->ends[0]);
  g_assert_cmpstr (fault->ends[1], ==, expected->ends[1]);
  g_assert_nonnull (strstr (fault->quote, expected->quote));
}

static GString *
read_recorded (const Case *expected)
{
  g_autofree char *text = NULL;

  g_assert_true (g_file_get_contents (g_test_get_filename (G_TEST_DIST, "recorded", expected->source, NULL),
                                      &text, NULL, NULL));
  return g_string_new (text);
}

static void
test_recorded (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (recorded); i++)
    {
      g_autoptr (GString) text = read_recorded (&recorded[i]);

      check (&recorded[i], text->str, text->len);
      /* Through a terminal, and after a program's own binary output. */
      g_string_replace (text, "\n", "\r\n", 0);
      g_string_prepend_len (text, "\xff\0\x1b\0", 4);
      check (&recorded[i], text->str, text->len);
    }
}

static void
test_other_errors (void)
{
  static const Case cases[] = {
    { CONNECT_FAILED,
      HELM_MPI_NO_CONNECTION,
      { "n1.example.org", "10.0.0.2" },
      "connect() to 10.0.0.2:1024 failed: Connection timed out (110)" },
    { "step 7[n2][[9,1],3][btl_tcp_frag.c:242:mca_btl_tcp_frag_recv] mca_btl_tcp_frag_recv: readv failed: "
      "Connection timed out (110)\nstep 8\n",
      HELM_MPI_TIMED_OUT,
      { "n2" },
      "readv failed" },
    { "[n2][[9,1],3][btl_tcp_endpoint.c:638:mca_btl_tcp_endpoint_complete_connect] connect() to 10.0.0.7 failed: "
      "No route to host (113)",
      HELM_MPI_NO_CONNECTION,
      { "n2", "10.0.0.7" },
      "No route to host" },
    { RULE "ORTE was unable to reliably start one or more daemons.\nThis usually is caused by:\n",
      HELM_MPI_NO_DAEMON,
      { NULL },
      "reliably start" },
    { RULE "ORTE has lost communication with a remote daemon.\n\n  HNP daemon   : [[5,0],0] on node n1\n"
           "  Remote daemon: [[5,0],2] on node n3\n" RULE,
      HELM_MPI_DAEMON_LOST,
      { "n1", "n3" },
      "lost communication" },
    { RULE "At least one pair of MPI processes are unable to reach each other for\n\n"
           "  Process 1 ([[1,1],0]) is on host: n1\n  Process 2 ([[1,1],1]) is on host: unknown!\n",
      HELM_MPI_NO_NETWORK,
      { "n1" },
      "At least" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    check (&cases[i], cases[i].source, strlen (cases[i].source));
}

static void
test_not_the_network (void)
{
  static const char *const texts[] = {
    "",
    "curl: (28) Connection timed out\n",
    RULE
    "An MPI communication peer process has unexpectedly disconnected.\n  Local host: a\n  Peer host: b\n",
    "[n2][[9,1],3][f.c:1:f] mca_btl_tcp_frag_recv: readv failed: Connection reset by peer (104)\n",
    "[n2:00071] *** Process received signal ***\n[n2:00071] Signal: Segmentation fault (11)\n" CONNECT_FAILED,
    RULE "MPI_ABORT was invoked on rank 1 in communicator MPI_COMM_WORLD\n" RULE CONNECT_FAILED,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_assert_null (helm_mpi_find_fault (texts[i], strlen (texts[i])));
}

/* Output is read in pieces, and ranks write over each other. */
static void
test_damaged (void)
{
  for (int round = 0; round < 2000; round++)
    {
      g_autoptr (GString) text = read_recorded (&recorded[random_up_to (G_N_ELEMENTS (recorded) - 1)]);
      gsize start = random_up_to (100), length = 1 + random_up_to ((int) (text->len - start - 1));
      g_autofree char *piece = g_memdup2 (text->str + start, length);
      g_autoptr (HelmMpiFault) fault = NULL;
      g_autofree char *safe = NULL;

      for (int n = random_up_to (5); n > 0; n--)
        piece[random_up_to ((int) length - 1)] = (char) random_up_to (255);
      fault = helm_mpi_find_fault (piece, length);
      safe = fault ? helm_printable (fault->quote) : NULL;
      g_assert_cmpstr (safe, ==, fault ? fault->quote : NULL);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mpi-output/recorded", test_recorded);
  g_test_add_func ("/mpi-output/other-errors", test_other_errors);
  g_test_add_func ("/mpi-output/not-the-network", test_not_the_network);
  g_test_add_func ("/mpi-output/damaged", test_damaged);
  return g_test_run ();
}
