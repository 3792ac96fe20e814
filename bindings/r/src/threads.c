/* The threads of whichever BLAS and OpenMP library R has loaded. They read their variables only at the start.
 */
#include "calls.h"

#include <dlfcn.h>

SEXP
threads_set (SEXP n_threads)
{
  static const char *const setters[] = { "omp_set_num_threads", "openblas_set_num_threads",
                                         "MKL_Set_Num_Threads", "flexiblas_set_num_threads" };

  for (size_t i = 0; i < sizeof setters / sizeof *setters; i++)
    {
      void (*set) (int);

      *(void **) &set = dlsym (RTLD_DEFAULT, setters[i]);
      if (set)
        set (Rf_asInteger (n_threads));
    }
  return R_NilValue;
}

SEXP
threads_get (void)
{
  int (*get) (void);

  *(void **) &get = dlsym (RTLD_DEFAULT, "omp_get_max_threads");
  return Rf_ScalarInteger (get ? get () : NA_INTEGER);
}
