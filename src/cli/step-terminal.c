#include "config.h"

#include "cli/step-terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static struct termios original;
static gboolean is_raw;

void
helm_terminal_make_raw (void)
{
  struct termios raw;

  if (is_raw || tcgetattr (STDIN_FILENO, &original) < 0)
    return;
  raw = original;
  cfmakeraw (&raw);
  is_raw = tcsetattr (STDIN_FILENO, TCSADRAIN, &raw) == 0;
}

void
helm_terminal_restore (void)
{
  if (is_raw)
    tcsetattr (STDIN_FILENO, TCSADRAIN, &original);
  is_raw = FALSE;
}

void
helm_terminal_add_size (GVariantDict *body)
{
  struct winsize size;

  if (ioctl (STDIN_FILENO, TIOCGWINSZ, &size) < 0)
    return;
  g_variant_dict_insert (body, "rows", "x", (gint64) size.ws_row);
  g_variant_dict_insert (body, "columns", "x", (gint64) size.ws_col);
}
