subdir('fit')
subdir('access')
subdir('fairness')
subdir('hosts/check')
subdir('hosts/link')
subdir('network')
subdir('trees')
subdir('staging')

backend_sources = files(
  'daemon.c',
  'engines/builtin/engine.c',
  'engines/builtin/events.c',
  'engines/builtin/formula-preview.c',
  'engines/builtin/job-control.c',
  'engines/builtin/job-query.c',
  'engines/builtin/job-submit.c',
  'engines/builtin/objects.c',
  'engines/builtin/records.c',
  'engines/builtin/selection.c',
  'engines/builtin/steps.c',
  'engines/builtin/switches.c',
  'engines/listing.c',
  'engines/selection.c',
  'grid.c',
  'history.c',
  'hosts/check/checks.c',
  'hosts/check/findings.c',
  'hosts/check/trial.c',
  'hosts/connection.c',
  'hosts/enrolment.c',
  'hosts/farewell.c',
  'hosts/host.c',
  'hosts/network.c',
  'hosts/quarantine.c',
  'hosts/removal.c',
  'hosts/status.c',
  'hosts/suspicion.c',
  'jobs/dependencies.c',
  'jobs/dispatch.c',
  'jobs/job.c',
  'jobs/leases.c',
  'jobs/lifecycle.c',
  'jobs/mail.c',
  'jobs/progress.c',
  'jobs/queue.c',
  'jobs/readiness.c',
  'jobs/rows.c',
  'jobs/sights.c',
  'jobs/suspension.c',
  'jobs/vacating.c',
  'jobs/validate.c',
  'lending/lending.c',
  'lending/joins.c',
  'lending/hearsay.c',
  'log.c',
  'requests/server.c',
  'requests/session.c',
  'restore.c',
  'series.c',
  'store/backup.c',
  'store/columns.c',
  'store/history.c',
  'store/objects.c',
  'store/queue.c',
  'store/records.c',
  'store/schema.c',
  'store/store.c',
  'store/trees.c',
)
backend_sources += trees_sources

backend_sources += access_sources
subdir('diagnosis')
subdir('scaling')

backend_uses = [common_dep, ssh_dep, scheduler_dep, dependency('gio-2.0'), dependency('sqlite3', version: '>= 3.35')]
backend_uses += gsl_dep
backend_sources += fit_sources + network_sources
backend_sources += staging_sources
backend_uses += crypto_dep
subdir('engines/cluster')
backend_dep = declare_dependency(
  link_with: static_library('backend', backend_sources, check_sources, fairness_sources, link_sources, dependencies: backend_uses),
  dependencies: backend_uses,
)
