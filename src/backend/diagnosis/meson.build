backend_sources += files('causes.c', 'diagnose.c', 'dossier.c', 'timesheet.c')
