test('submission',
  executable('test-submission', 'test-submission.c', dependencies: [common_dep, glib_dep]),
  protocol: 'tap',
)
test('output',
  executable('test-output', 'test-output.c', files('../../src/cli/output.c'), dependencies: [common_dep, glib_dep]),
  protocol: 'tap',
)
