fairness_sources = files('past-use.c', 'requests.c', '../store/ledger.c')
