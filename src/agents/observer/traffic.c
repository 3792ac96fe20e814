#include "config.h"

#include "agents/files.h"
#include "agents/load/sampler.h"
#include "agents/observer/traffic.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

/* More than what a delayed acknowledgement leaves of small messages. */
#define BACKLOG_BYTES 8192
#define FLOWING_BYTES_PER_S 8192 /* more than the agent's own reports */

/* Columns of /proc/net/tcp, when it is split at colons too. */
enum
{
  TCP_OWN_ADDRESS = 1,
  TCP_PEER_ADDRESS = 3,
  TCP_SEND_QUEUE = 6,
  TCP_INODE = 13,
};

struct HelmTraffic
{
  HelmSampler *sampler;
  GHashTable *backlogs; /* of this look */
  char *peer;           /* of one of them that is the job's, or NULL */
  GHashTable *n_looks;  /* by peer */
  int most_looks;
  gboolean flowing; /* at the last look */
};

HelmTraffic *
helm_traffic_new (void)
{
  HelmTraffic *self = g_new0 (HelmTraffic, 1);

  self->sampler = helm_sampler_new ("/proc", "/sys");
  self->n_looks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
helm_traffic_free (HelmTraffic *self)
{
  helm_sampler_free (self->sampler);
  g_hash_table_unref (self->n_looks);
  g_free (self);
}

GHashTable *
helm_traffic_find_backlogs (const char *sockets)
{
  GHashTable *backlogs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autofree char *copy = g_strdup (sockets);

  for (char *rest = copy, *line; (line = strsep (&rest, "\n"));)
    {
      const char *columns[TCP_INODE + 1];
      char address[INET_ADDRSTRLEN];
      guint32 peer;
      int n = 0;

      for (const char *word; n <= TCP_INODE && (word = strsep (&line, " :"));)
        if (*word)
          columns[n++] = word;
      if (n <= TCP_INODE || g_ascii_strtoull (columns[TCP_SEND_QUEUE], NULL, 16) < BACKLOG_BYTES ||
          g_str_equal (columns[TCP_OWN_ADDRESS], columns[TCP_PEER_ADDRESS]))
        continue;
      peer = (guint32) g_ascii_strtoull (columns[TCP_PEER_ADDRESS], NULL, 16);
      g_hash_table_insert (backlogs, g_strdup_printf ("socket:[%s]", columns[TCP_INODE]),
                           g_strdup (inet_ntop (AF_INET, &peer, address, sizeof address)));
    }
  return backlogs;
}

void
helm_traffic_begin (HelmTraffic *self, gboolean ranks_wait)
{
  g_autofree char *sockets =
      ranks_wait && self->flowing ? helm_read_at (AT_FDCWD, "/proc/net/tcp", NULL) : NULL;

  self->backlogs = helm_traffic_find_backlogs (sockets);
}

void
helm_traffic_visit (HelmTraffic *self, const HelmMember *process)
{
  g_autofree char *folder = g_strdup_printf ("/proc/self/fd/%d/fd", process->fd);
  g_autoptr (GDir) files =
      !self->peer && g_hash_table_size (self->backlogs) > 0 ? g_dir_open (folder, 0, NULL) : NULL;

  for (const char *name; files && !self->peer && (name = g_dir_read_name (files));)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autofree char *target = g_file_read_link (path, NULL);

      self->peer = target ? g_strdup (g_hash_table_lookup (self->backlogs, target)) : NULL;
    }
}

void
helm_traffic_end (HelmTraffic *self, const HelmConfines *confines, double elapsed_s,
                  HelmHostEvidence *evidence)
{
  g_autofree char *peer = g_steal_pointer (&self->peer);
  HelmSample sample = { 0 };
  int n_looks;

  g_clear_pointer (&self->backlogs, g_hash_table_unref);
  helm_sampler_take (self->sampler, confines, g_get_monotonic_time (), &sample);
  evidence->host_traffic_bytes += (sample.net_in + sample.net_out) * elapsed_s;
  self->flowing = sample.net_in + sample.net_out >= FLOWING_BYTES_PER_S;
  if (!peer)
    return;
  evidence->backlog_s += elapsed_s;
  n_looks = GPOINTER_TO_INT (g_hash_table_lookup (self->n_looks, peer)) + 1;
  g_hash_table_insert (self->n_looks, g_strdup (peer), GINT_TO_POINTER (n_looks));
  if (n_looks <= self->most_looks)
    return;
  self->most_looks = n_looks;
  g_free (evidence->backlog_peer);
  evidence->backlog_peer = g_steal_pointer (&peer);
}
