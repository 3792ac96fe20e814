/* One SSH connection from this machine to a master, made by the system's ssh. */
#pragma once

#include "cli/lending/membership.h"

typedef struct
{
  const char *ssh_config; /* or NULL */
  gboolean accept_new;
} HelmDialOptions;

typedef struct
{
  GPid ssh;      /* or -1 */
  int errors_fd; /* what ssh, and whoever is given this, complains of */
} HelmDial;

/* Blocks, and returns a stream socket that leads to the master, or -1. It never starts a master. */
int helm_dial_open (HelmDial *self, const HelmMembership *membership, const HelmDialOptions *options);
/* To be called once the socket is closed, and also after a failure. Returns why the connection ended: with
 * HELM_ERROR_DENIED if the login was refused, and else with HELM_ERROR_UNREACHABLE. */
GError *helm_dial_close (HelmDial *self, const HelmMembership *membership);
