#include "calls.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#define CALL(name, n_arguments)                          \
  {                                                      \
#name, (DL_FUNC) (void (*)(void))(name), n_arguments \
  }

attribute_visible void R_init_gridhelm (DllInfo *library);

void
R_init_gridhelm (DllInfo *library)
{
  static const R_CallMethodDef calls[] = {
    CALL (mpi_start, 0),      CALL (mpi_finish, 0),    CALL (caller_open, 2),    CALL (caller_send, 4),
    CALL (caller_receive, 2), CALL (caller_cancel, 2), CALL (caller_close, 1),   CALL (caller_clock, 0),
    CALL (worker_open, 0),    CALL (worker_reply, 1),  CALL (worker_receive, 0), CALL (worker_apply, 4),
    CALL (worker_close, 0),   CALL (threads_set, 1),   CALL (threads_get, 0),    { NULL, NULL, 0 },
  };

  R_registerRoutines (library, NULL, calls, NULL, NULL);
  R_useDynamicSymbols (library, FALSE);
}
