agent_sources += files('activity.c', 'observer.c', 'profile.c', 'rivals.c', 'traffic.c')
