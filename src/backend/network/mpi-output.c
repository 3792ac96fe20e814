#include "config.h"

#include "backend/network/mpi-output.h"
#include "common/text.h"

#define MAX_QUOTE_BYTES 300
/* The longest of Open MPI's explanations, that of InfiniBand's retries, is 1.3 KB. */
#define MAX_MESSAGE_BYTES 2048
#define RULE "--------"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

typedef struct
{
  const char *phrase;
  HelmMpiFaultKind kind;
  gboolean one_line;      /* it is not set off by rules */
  const char *labels[2];  /* what comes before the name of each end */
  const char *details[2]; /* what comes before more words to quote */
} Pattern;

/* From Open MPI 4 and 5. A reset connection or a peer that hung up is missing on purpose: that is how the
 * others see a rank that has crashed. */
static const Pattern patterns[] = {
  { "Open MPI failed to TCP connect to a peer",
    HELM_MPI_NO_CONNECTION,
    FALSE,
    { "Local host:", "connect() to" },
    { "Message:", "Error:" } },
  { "Unable to connect to the peer", HELM_MPI_NO_CONNECTION, TRUE, { NULL, "to the peer" } },
  { "mca_btl_tcp_endpoint_complete_connect] connect() to",
    HELM_MPI_NO_CONNECTION,
    TRUE,
    { NULL, "connect() to" } },
  { "A process or daemon was unable to complete a TCP connection",
    HELM_MPI_NO_CONNECTION,
    FALSE,
    { "Local host:", "Remote host:" } },
  { "At least one pair of MPI processes are unable to reach each other",
    HELM_MPI_NO_NETWORK,
    FALSE,
    { "is on host:", "is on host:" } },
  { "Unable to find reachable pairing between local and remote interfaces", HELM_MPI_NO_NETWORK, TRUE },
  { "readv failed: Connection timed out", HELM_MPI_TIMED_OUT, TRUE },
  { "writev failed: Connection timed out", HELM_MPI_TIMED_OUT, TRUE },
  { "readv failed: No route to host", HELM_MPI_TIMED_OUT, TRUE },
  { "writev failed: No route to host", HELM_MPI_TIMED_OUT, TRUE },
  { "The InfiniBand retry count between two MPI processes has been",
    HELM_MPI_TIMED_OUT,
    FALSE,
    { "Local host:", "Peer host:" } },
  { "CQ with status RETRY EXCEEDED", HELM_MPI_TIMED_OUT, TRUE },
  { "A daemon failed to report back after being spawned",
    HELM_MPI_NO_DAEMON,
    FALSE,
    { "Local host:", "Remote host:" } },
  { "RTE was unable to reliably start one or more daemons", HELM_MPI_NO_DAEMON, FALSE },
  { "RTE has lost communication with a remote daemon",
    HELM_MPI_DAEMON_LOST,
    FALSE,
    { "on node", "on node" } },
  { "RTE does not know how to route a message to the specified daemon",
    HELM_MPI_DAEMON_LOST,
    FALSE,
    { "my node:", "target node:" } },
  { "RTE is unable to establish a communication connection to the",
    HELM_MPI_NO_CONNECTION,
    FALSE,
    { "my node:", "target node:" } },
  { "RTE daemon has unexpectedly failed after launch and before", HELM_MPI_NO_DAEMON, FALSE },
};

/* Connections fail after these as a matter of course. */
static const char *const crash_phrases[] = { "*** Process received signal ***", "MPI_ABORT was invoked" };

char *
helm_mpi_quote (const char *text)
{
  /* Open MPI sets its real complaints off with rules, and harmless warnings may come before. */
  const char *rule = strstr (text, RULE);
  g_auto (GStrv) lines = g_strsplit (rule ? rule : text, "\n", -1);
  g_autoptr (GString) quote = g_string_new (NULL);

  for (char **line = lines; *line; line++)
    if (g_strstrip (*line)[strspn (*line, "-*")])
      g_string_append_printf (quote, "%s%s", quote->len ? " " : "", *line);
    else if (quote->len > 0)
      break;
  return quote->len > 0 ? helm_printable (g_string_truncate (quote, MAX_QUOTE_BYTES)->str) : NULL;
}

/* The message whose phrase is at @found, from the start of its line to the end of that or to the next rule.
 */
static char *
cut_message (const char *text, const char *end, const char *found, gboolean one_line)
{
  const char *start = found;
  char *message;
  char *stop;

  while (start > text && start[-1] != '\n' && start[-1] != '\0' && found - start < MAX_QUOTE_BYTES / 2)
    start--;
  message = g_strndup (start, MIN (end - start, MAX_MESSAGE_BYTES));
  stop = strstr (message + (found - start), one_line ? "\n" : RULE);
  if (stop)
    *stop = '\0';
  return message;
}

/* Moves *@rest past @label and its blanks. */
static gboolean
seek (const char **rest, const char *label)
{
  const char *found = label ? strstr (*rest, label) : NULL;

  if (found)
    *rest = found + strlen (label) + strspn (found + strlen (label), " \t");
  return found != NULL;
}

static char *
dup_name (const char *start)
{
  gsize length = strspn (start, NAME_CHARACTERS);

  return length > 0 && !g_str_has_prefix (start, "unknown") ? g_strndup (start, length) : NULL;
}

/* "[node1][[7,1],0][file.c:12:function] words" and "[node1:812] words" both name their own host. */
static char *
dup_speaker (const char *line)
{
  const char *bracket = strstr (line, "][[");

  while (bracket && bracket > line && *bracket != '[')
    bracket--;
  if (!bracket)
    bracket = line;
  return *bracket == '[' ? dup_name (bracket + 1) : NULL;
}

static char *
quote_message (const Pattern *pattern, const char *message)
{
  g_autoptr (GString) details = g_string_new (NULL);
  const char *rest = message;
  char *quote;

  for (int i = 0; i < 2; i++)
    if (seek (&rest, pattern->details[i]))
      g_string_append_printf (details, "%s%.*s", i ? ": " : "", (int) strcspn (rest, "\r\n"), rest);
  if (details->len > 0)
    return helm_mpi_quote (details->str);
  rest = pattern->one_line ? strstr (message, "] ") : NULL;
  quote = helm_mpi_quote (rest ? rest + 2 : message);
  /* The first sentence of a long message says it all. */
  if (quote && !pattern->one_line)
    quote[strcspn (quote, ".:")] = '\0';
  return quote;
}

static HelmMpiFault *
read_fault (const Pattern *pattern, const char *message)
{
  static const char *const peer_labels[] = { "] from ", " to: " };
  const char *const *labels =
      pattern->one_line && strstr (message, peer_labels[0]) ? peer_labels : pattern->labels;
  HelmMpiFault *fault = g_new0 (HelmMpiFault, 1);
  const char *rest = message;

  fault->kind = pattern->kind;
  fault->quote = quote_message (pattern, message);
  if (!fault->quote)
    fault->quote = g_strdup (pattern->phrase);
  for (int i = 0; i < 2; i++)
    if (seek (&rest, labels[i]))
      fault->ends[i] = dup_name (rest);
  if (!fault->ends[0] && pattern->one_line)
    fault->ends[0] = dup_speaker (message);
  return fault;
}

static int
count_ends (const HelmMpiFault *fault)
{
  return fault ? !!fault->ends[0] + !!fault->ends[1] : -1;
}

static gsize
measure_until_crash (const char *text, gsize length)
{
  for (gsize i = 0; length > 0 && i < G_N_ELEMENTS (crash_phrases); i++)
    {
      const char *found = memmem (text, length, crash_phrases[i], strlen (crash_phrases[i]));

      if (found)
        length = found - text;
    }
  return length;
}

HelmMpiFault *
helm_mpi_find_fault (const char *text, gsize length)
{
  HelmMpiFault *best = NULL;
  const char *best_at = text;

  length = measure_until_crash (text, length);
  for (gsize i = 0; length > 0 && i < G_N_ELEMENTS (patterns); i++)
    {
      const Pattern *pattern = &patterns[i];
      const char *found = memmem (text, length, pattern->phrase, strlen (pattern->phrase));
      g_autofree char *message = found ? cut_message (text, text + length, found, pattern->one_line) : NULL;
      g_autoptr (HelmMpiFault) fault = message ? read_fault (pattern, message) : NULL;

      if (!fault || count_ends (fault) < count_ends (best) + (found >= best_at))
        continue;
      g_clear_pointer (&best, helm_mpi_fault_free);
      best = g_steal_pointer (&fault);
      best_at = found;
    }
  return best;
}

void
helm_mpi_fault_free (HelmMpiFault *self)
{
  g_free (self->quote);
  g_free (self->ends[0]);
  g_free (self->ends[1]);
  g_free (self);
}
