/* The host-add request: connects many hosts at once, with the client answering what SSH asks. A host enters
 * the grid only once its agent has answered. */
#pragma once

#include "backend/grid.h"

gboolean helm_enrolment_begin (HelmGrid *grid, HelmRequest *request, GError **error);
/* The client's "answer". */
void helm_enrolments_answer (HelmGrid *grid, const HelmRequest *request);
/* Declines the questions that the client leaves open. */
void helm_enrolments_session_closed (HelmGrid *grid, const HelmSession *session);
/* A host has come up or, with @error, has not. */
void helm_enrolments_host_settled (HelmGrid *grid, const char *name, const GError *error);
/* The grid's key now lets the master into the host or, with @error, does not. */
void helm_enrolments_key_settled (HelmGrid *grid, const char *name, const GError *error);
void helm_enrolments_drop (HelmGrid *grid);
