foreach name, uses : { 'model': backend_dep, 'causes': backend_dep, 'observer': [agent_dep, glib_dep] }
  test('insight-' + name,
    executable('test-insight-' + name, 'test-@0@.c'.format(name), dependencies: uses),
    protocol: 'tap',
  )
endforeach

# The system tests build it themselves, without sanitizers. It is listed for the linter.
if mpi_dep.found()
  executable('symptoms', '../system/symptoms.c', dependencies: [mpi_dep, dependency('threads')], build_by_default: false)
endif
