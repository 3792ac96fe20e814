access_sources = files('jobs.c', 'people.c')
