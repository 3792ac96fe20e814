/* When a user's agent on a shared host is ended. The test stands in for the master, the warden and that
 * agent, so no process is started or signalled. */
#include "agents/shared/clients.h"
#include "agents/shared/tenant.h"
#include "common/record.h"

#include <sys/socket.h>

#define UID 2001

/* Returns for how many seconds a user without jobs keeps their agent while it leaves @kind unanswered. */
static int
count_ticks_kept (HelmSwitchboard *board, const char *kind)
{
  int n_ticks = 0;

  helm_tenant_pass (helm_tenant_new (board, UID, "ana"), NULL,
                    &(HelmMessage){ .kind = (char *) kind, .serial = 1, .body = board->hello });
  for (; helm_tenant_find (board, UID); n_ticks++)
    helm_tenant_tick (helm_tenant_find (board, UID));
  return n_ticks;
}

static void
test_a_silent_courier_is_waited_for (void)
{
  static HelmSwitchboard board;
  int master[2], orders[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, master));
  g_assert_no_errno (socketpair (AF_UNIX, SOCK_SEQPACKET, 0, orders));
  board = (HelmSwitchboard){ .master = helm_channel_new (master[0]),
                             .orders = orders[0],
                             .hello = g_variant_ref_sink (helm_dict_new (NULL, NULL)),
                             .tenants = g_hash_table_new (NULL, NULL),
                             .steps = g_hash_table_new (NULL, NULL),
                             .paused = g_hash_table_new (NULL, NULL) };
  helm_clients_listen (&board, orders[1]);
  g_assert_cmpint (count_ticks_kept (&board, "look"), ==, 61);
  g_assert_cmpint (count_ticks_kept (&board, "stage-deliver"), ==, 24 * 3600 + 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tenant/a-silent-courier-is-waited-for", test_a_silent_courier_is_waited_for);
  return g_test_run ();
}
