# Only GLib's headers: each program links GLib itself, statically or not.
common_uses = [glib_dep.partial_dependency(compile_args: true, includes: true), math_dep]

common_sources = files(
  'access-lists.c',
  'access-records.c',
  'accounting-line.c',
  'calendar-text.c',
  'calendar.c',
  'attachment.c',
  'catalog.c',
  'channel.c',
  'client.c',
  'demands.c',
  'diagnosis.c',
  'envelope.c',
  'error.c',
  'fairness.c',
  'host-names.c',
  'job-command.c',
  'language.c',
  'machine-file.c',
  'network.c',
  'paths.c',
  'quantity.c',
  'quota-rule.c',
  'r-script.c',
  'ranges.c',
  'record.c',
  'records.c',
  'scaling.c',
  'settings.c',
  'shared-grid.c',
  'site-server.c',
  'ssh-config.c',
  'streams.c',
  'table.c',
  'task-tree.c',
  'text.c',
  'unlent.c',
)
subdir('submit')
subdir('staging')

common_dep = declare_dependency(
  link_with: static_library('common', common_sources, include_directories: includes, dependencies: common_uses),
  include_directories: includes,
  dependencies: common_uses,
)
