network_sources = files(
  '../store/network.c',
  'fits.c',
  'map.c',
  'mpi-errors.c',
  'mpi-output.c',
  'network.c',
  'plan.c',
  'probe.c',
  'problems.c',
  'report.c',
  'results.c',
  'watch.c',
)
