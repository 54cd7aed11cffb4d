#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <sys/types.h>
#include <time.h>

#include "wire.h"

#define DISABLED_PATH "/etc/keyrhythm/disabled"
#define MARKERS_PATH "/var/lib/keyrhythm/markers"
#define SOCKET_PATH "/run/keyrhythm/socket"

/* What the module does for an account. Of two markers, the later value holds. */
enum enforcement {
	UNENROLLED, /* tell the daemon of the login, in case the account is to be learned */
	EXEMPT,     /* nothing */
	OBSERVE,    /* tell the daemon, and do not wait */
	CONVERSE,   /* let the daemon ask, but never refuse */
	ENFORCE,
};

struct account {
	char name[MAX_LABEL + 1];
	uid_t uid;
};

/* markers.c */
enum enforcement find_enforcement(const char *root, const char *user, const char *service, struct account *account);

/* socket.c */
int socket_open(const char *root, bool wait);
bool socket_send(int fd, struct frame *frame);
bool socket_receive(int fd, int64_t timeout, struct reply *reply);

/* converse.c */
enum result converse(pam_handle_t *pamh, int fd, int64_t timeout);

/* terminal.c */
bool has_terminal(void);
bool time_line(const char *prompt, unsigned timeout, struct frame *answer);

static inline int64_t microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
