#include "agents/staging/courier.h"
#include "agents/child.h"
#include "agents/folder.h"
#include "common/error.h"
#include "common/staging/delivery.h"
#include "common/text.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sysexits.h>

/* The master sends another when it is back. */
#define PATIENCE_S 30

static void
on_ended (int wait_status, gpointer data)
{
  g_autofree HelmRequest *request = data;
  g_autoptr (GError) error = NULL;

  helm_courier_check_status (wait_status, &error);
  helm_request_answer (request, NULL, error);
}

gboolean
helm_courier_handle (HelmAgent *agent, const HelmMessage *message)
{
  g_autofree char *socket = NULL;
  g_autofree HelmRequest *request = NULL;
  g_autoptr (GError) error = NULL;

  if (!g_str_equal (message->kind, "stage-deliver"))
    return FALSE;
  socket = g_build_filename (agent->folder, HELM_CLIENT_SOCKET, NULL);
  request = g_new (HelmRequest, 1);
  *request = helm_agent_defer (agent, message);
  if (helm_child_start ((const char *[]){ "deliver", socket,
                                          helm_or_empty (helm_dict_get_text (message->body, "name")), NULL },
                        -1, -1, on_ended, request, &error))
    request = NULL;
  else
    helm_request_answer (request, NULL, error);
  return TRUE;
}

int
helm_courier_main (char **arguments)
{
  g_auto (HelmCarrier) carrier = { .patience_s = PATIENCE_S };
  g_autoptr (GError) error = NULL;

  prctl (PR_SET_NAME, "gridhelm-stage");
  umask (022); /* the agent's own is private */
  g_setenv (HELM_AGENT_SOCKET_VARIABLE, arguments[0], TRUE);
  if (helm_deliver (&carrier, arguments[1], NULL, &error))
    return EX_OK;
  return g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE) ? EX_TEMPFAIL : EX_IOERR;
}
