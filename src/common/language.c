#include "config.h"

#include "common/language.h"
#include "common/paths.h"

#include <libintl.h>

void
helm_bind_translations (void)
{
  g_autofree char *built = helm_sibling_program ("po");

  bindtextdomain (GETTEXT_PACKAGE, g_file_test (built, G_FILE_TEST_IS_DIR) ? built : HELM_LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
}
