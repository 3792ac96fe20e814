/* Bytes from a socket, through the framing and into records and tables. */
#include "common/channel.h"
#include "common/host.h"
#include "common/job.h"
#include "common/table.h"
#include "fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

/* What has been unpacked once must survive being sent on. */
static void
read_record (GVariant *body, const char *key, const HelmRecordType *type)
{
  gpointer record = helm_dict_dup_record (body, key, type, NULL);
  g_autoptr (GVariant) packed = NULL;
  gpointer again;

  if (!record)
    return;
  packed = g_variant_ref_sink (helm_record_pack (type, record, NULL));
  again = helm_record_unpack (type, packed, NULL);
  g_assert_nonnull (again);
  helm_record_free (type, again);
  helm_record_free (type, record);
}

static void
read_table (GVariant *body)
{
  g_autoptr (HelmTable) table = helm_table_new (body, "jobs", helm_job_row_type (), NULL);

  for (gsize i = 0; table && i < table->n_rows; i++)
    g_assert_true (g_utf8_validate (helm_table_row (table, HelmJobRow, i)->name, -1, NULL));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (HelmChannel) channel = NULL;
  int fds[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, fds));
  g_assert_no_errno ((int) send (fds[1], data, size, MSG_DONTWAIT));
  close (fds[1]);
  channel = helm_channel_new (fds[0]);
  for (;;)
    {
      g_auto (HelmMessage) message = { 0 };
      g_autoptr (GError) error = NULL;

      if (!helm_channel_receive_sync (channel, &message, -1, &error))
        {
          g_assert_nonnull (error);
          return 0;
        }
      g_assert_true (g_variant_is_of_type (message.body, G_VARIANT_TYPE_VARDICT));
      read_record (message.body, "spec", helm_job_spec_type ());
      read_record (message.body, "facts", helm_host_facts_type ());
      read_table (message.body);
      error = helm_error_unpack (message.body);
    }
}
