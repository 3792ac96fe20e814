# R builds the package itself. This holds its C to the project's warnings and linters.
r_dep = dependency('libR', required: false, include_type: 'system')

if r_dep.found() and mpi_dep.found()
  static_library('r-package',
    files('src/bell.c', 'src/caller.c', 'src/init.c', 'src/link.c', 'src/message.c', 'src/startup.c',
          'src/streams.c', 'src/threads.c', 'src/worker.c'),
    dependencies: [r_dep.partial_dependency(compile_args: true, includes: true), mpi_dep],
  )
endif
