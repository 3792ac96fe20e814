#include "backend/hosts/network.h"
#include "common/quantity.h"
#include "common/text.h"

#include <arpa/inet.h>

typedef struct
{
  guint32 address;
  guint32 mask;
} Interface;

static gboolean
parse_interface (const char *text, Interface *interface)
{
  g_auto (GStrv) parts = g_strsplit (text, "/", 2);
  struct in_addr address;
  gint64 bits = 32;

  if (!parts[0] || inet_pton (AF_INET, parts[0], &address) != 1 ||
      (parts[1] && !helm_parse_int (parts[1], 1, 32, &bits)))
    return FALSE;
  *interface = (Interface){ ntohl (address.s_addr), G_MAXUINT32 << (32 - bits) };
  return TRUE;
}

static gboolean
contains (const Interface *subnet, const char *text, guint32 *address)
{
  Interface other;

  if (!parse_interface (text, &other))
    return FALSE;
  *address = other.address;
  return ((other.address ^ subnet->address) & subnet->mask) == 0;
}

/* 0 if the subnet does not do, 1 if it does, and 2 if SSH uses it too. */
static int
rate (const Interface *subnet, const HelmHostFacts *const *hosts, guint n_hosts)
{
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  int rating = 1;

  for (guint i = 0; i < n_hosts; i++)
    {
      gboolean member = FALSE;
      guint32 address;

      for (const char *const *text = helm_strv (hosts[i]->addresses); *text; text++)
        if (contains (subnet, *text, &address))
          {
            if (!g_hash_table_add (taken, GUINT_TO_POINTER (address)))
              return 0;
            member = TRUE;
          }
      if (!member)
        return 0;
      if (hosts[i]->ssh_address && contains (subnet, hosts[i]->ssh_address, &address))
        rating = 2;
    }
  return rating;
}

char *
helm_choose_subnet (const HelmHostFacts *const *hosts, guint n_hosts)
{
  Interface best = { 0 };
  int best_rating = 0;
  char text[INET_ADDRSTRLEN];

  for (const char *const *own = helm_strv (n_hosts > 1 ? hosts[0]->addresses : NULL); *own; own++)
    {
      Interface subnet;
      int rating = parse_interface (*own, &subnet) ? rate (&subnet, hosts, n_hosts) : 0;

      if (rating > best_rating)
        {
          best = subnet;
          best_rating = rating;
        }
    }
  if (best_rating == 0)
    return NULL;
  inet_ntop (AF_INET, &(struct in_addr){ htonl (best.address & best.mask) }, text, sizeof text);
  return g_strdup_printf ("%s/%d", text, __builtin_popcount (best.mask));
}
