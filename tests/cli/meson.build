test('submission',
  executable('test-submission', 'test-submission.c', dependencies: [common_dep, glib_dep]),
  protocol: 'tap',
)
test('output',
  executable('test-output', 'test-output.c', files('../../src/cli/output.c'), dependencies: [common_dep, glib_dep]),
  protocol: 'tap',
)

# Only so that the compiler's warnings and the linter cover them: tests/fuzz/run builds the real ones.
static_library('fuzz-targets',
  '../fuzz/formula.c', '../fuzz/framing.c', '../fuzz/host-ranges.c', '../fuzz/options.c', '../fuzz/sensor.c',
  dependencies: common_dep,
)
