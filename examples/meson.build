quadtree_sources = files('quadtree/cells.c', 'quadtree/quadtree.c')

mpi_dep = dependency('mpi', language: 'c', required: false)

if mpi_dep.found()
  primes_sources = files('primes/primes.c', 'no-leak-check.c')
  primes_deps = [mpi_dep]
endif
