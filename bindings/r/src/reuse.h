#pragma once

#define R_NO_REMAP
#include <Rinternals.h>

/* A variable's vector, to be overwritten. A new one for each element would double the garbage of a small
 * task. */
static inline SEXP
reuse_variable (SEXP name, SEXP frame, SEXPTYPE type, int length)
{
  SEXP value = Rf_findVarInFrame (frame, name);

  if ((SEXPTYPE) TYPEOF (value) == type && XLENGTH (value) == length && !MAYBE_SHARED (value))
    return value;
  value = PROTECT (Rf_allocVector (type, length));
  Rf_defineVar (name, value, frame);
  UNPROTECT (1);
  return value;
}
