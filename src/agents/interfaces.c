#include "config.h"

#include "agents/interfaces.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

typedef struct ifaddrs Interfaces;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Interfaces, freeifaddrs)

static Interfaces *
list_interfaces (void)
{
  Interfaces *all;

  return getifaddrs (&all) == 0 ? all : NULL;
}

static in_addr_t
get_ipv4 (const struct sockaddr *address)
{
  struct sockaddr_in ipv4;

  memcpy (&ipv4, address, sizeof ipv4);
  return ipv4.sin_addr.s_addr;
}

/* The interface's address, or with @network its network's; NULL if it is not one that counts. */
static char *
format_address (const Interfaces *one, gboolean network)
{
  struct in_addr address;
  in_addr_t mask;

  if (!one->ifa_addr || !one->ifa_netmask || one->ifa_addr->sa_family != AF_INET ||
      (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
    return NULL;
  mask = get_ipv4 (one->ifa_netmask);
  address.s_addr = get_ipv4 (one->ifa_addr) & (network ? mask : INADDR_BROADCAST);
  return g_strdup_printf ("%s/%d", inet_ntoa (address), __builtin_popcount (mask));
}

GStrv
helm_list_addresses (void)
{
  g_autoptr (GStrvBuilder) addresses = g_strv_builder_new ();
  g_autoptr (Interfaces) all = list_interfaces ();

  for (const Interfaces *one = all; one; one = one->ifa_next)
    {
      g_autofree char *address = format_address (one, FALSE);

      if (address)
        g_strv_builder_add (addresses, address);
    }
  return g_strv_builder_end (addresses);
}

char *
helm_find_interface (const char *subnet)
{
  g_autoptr (Interfaces) all = list_interfaces ();

  for (const Interfaces *one = all; one; one = one->ifa_next)
    {
      g_autofree char *network = format_address (one, TRUE);

      /* "eth0:1" is only a label for a second address. */
      if (g_strcmp0 (network, subnet) == 0)
        return g_strndup (one->ifa_name, strcspn (one->ifa_name, ":"));
    }
  return NULL;
}
