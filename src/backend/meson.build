subdir('hosts/link')

backend_sources = files(
  'daemon.c',
  'engines/builtin/engine.c',
  'engines/builtin/events.c',
  'engines/builtin/job-control.c',
  'engines/builtin/job-query.c',
  'engines/builtin/job-submit.c',
  'engines/builtin/objects.c',
  'engines/builtin/selection.c',
  'engines/builtin/steps.c',
  'engines/builtin/switches.c',
  'grid.c',
  'hosts/connection.c',
  'hosts/enrolment.c',
  'hosts/host.c',
  'hosts/network.c',
  'hosts/removal.c',
  'hosts/status.c',
  'jobs/dependencies.c',
  'jobs/dispatch.c',
  'jobs/job.c',
  'jobs/lifecycle.c',
  'jobs/mail.c',
  'jobs/queue.c',
  'jobs/readiness.c',
  'jobs/rows.c',
  'jobs/sights.c',
  'jobs/suspension.c',
  'jobs/validate.c',
  'requests/server.c',
  'requests/session.c',
  'store/history.c',
  'store/objects.c',
  'store/queue.c',
  'store/store.c',
)

backend_uses = [common_dep, ssh_dep, scheduler_dep, dependency('gio-2.0'), dependency('sqlite3', version: '>= 3.35')]
backend_dep = declare_dependency(
  link_with: static_library('backend', backend_sources, link_sources, dependencies: backend_uses),
  dependencies: backend_uses,
)
