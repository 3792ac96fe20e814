agent_sources += files('activity.c', 'observer.c', 'profile.c', 'pulse.c', 'rivals.c', 'traffic.c')
