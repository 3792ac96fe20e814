scheduler_sources = files(
  'admission.c',
  'allocate.c',
  'booking.c',
  'calendars.c',
  'check-object.c',
  'check-spec.c',
  'explain.c',
  'fit.c',
  'formula.c',
  'grid.c',
  'lending.c',
  'idle.c',
  'lineup.c',
  'load.c',
  'pass.c',
  'pattern.c',
  'report.c',
  'request.c',
  'reservation.c',
  'resources.c',
  'scheduler.c',
  'topology.c',
  'sizing.c',
  'waiting.c',
  'wording.c',
)
subdir('fair')

scheduler_dep = declare_dependency(
  link_with: static_library('scheduler', scheduler_sources, dependencies: common_dep),
  dependencies: common_dep,
)
