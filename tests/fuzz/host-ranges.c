#include "common/host-names.h"
#include "fuzz.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) addresses = helm_expand_hosts (text, &error);

  g_assert_true (!addresses != !error);
  if (!addresses)
    return 0;
  g_assert_cmpuint (g_strv_length (addresses), <=, HELM_MAX_HOSTS);
  /* A name reaches ProxyCommand's shell, and must not pass for an option either. */
  for (char **address = addresses; *address; address++)
    {
      const char *host = helm_address_get_host (*address);

      g_assert_true (*host && *host != '-' && **address != '-');
      g_assert_null (strpbrk (*address, " \t\r\n,;&|`'\"()<>[]"));
    }
  return 0;
}
