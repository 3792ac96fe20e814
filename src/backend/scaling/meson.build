backend_sources += files('curve.c', 'forms.c', 'model.c', 'program.c', 'scaling.c', 'studies.c', '../store/runs.c')
