scheduler_sources += files(
  'ledger.c',
  'ledger-report.c',
  'meters.c',
  'quota-check.c',
  'quota-fit.c',
  'quota-report.c',
  'quota-waits.c',
)
