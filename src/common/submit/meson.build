common_sources += files(
  'option-values.c',
  'options.c',
  'submission.c',
  'text-file.c',
)
