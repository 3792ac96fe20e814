# Linked statically, the master gets only the few routines that it calls, and has nothing to load at its start.
gsl_dep = declare_dependency(dependencies: [
  dependency('gsl', version: '>= 2.0').partial_dependency(compile_args: true),
  cc.find_library('gsl', static: true),
  cc.find_library('gslcblas', static: true),
  math_dep,
])

fit_sources = files('least-squares.c')
