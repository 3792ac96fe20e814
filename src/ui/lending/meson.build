ui_sources += files('applicants.c', 'week-editor.c', 'week-grid.c')
